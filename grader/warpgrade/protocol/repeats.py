"""Remembers the JSON of recent messages, which a loop repeats with only its attachments changed."""

import json
from collections.abc import Sequence
from typing import Any

from warpgrade.protocol.codec import ProtocolError, attached_fields, changed, decode, to_json

_REMEMBERED = 256
_MAX_TEXT_BYTES = 2**12


class Writer:
    def __init__(self) -> None:
        self._texts: dict[object, bytes] = {}
        self.was_known = False
        """Whether the latest message was a repeat, which also means that it cannot change."""

    def write(self, message: object) -> tuple[bytes, list[bytes]]:
        """A message's JSON and its attachments."""
        kind: Any = type(message)
        key, self.was_known = None, False
        if (names := attached_fields(kind)) is not None:
            fields = vars(message).copy()
            attachments = [fields.pop(name) for name in names]
            try:
                if text := self._texts.get(key := (kind, *fields.values())):
                    self.was_known = True
                    return text, attachments
            except TypeError:  # It holds a dictionary.
                key = None
        attachments = []
        text = to_json(message, attachments).encode()
        if key and len(text) <= _MAX_TEXT_BYTES:
            remember(self._texts, key, text)
        return text, attachments


class Reader:
    """What it remembers has passed `decode`, with the same text, type and number of attachments."""

    def __init__(self) -> None:
        self._messages: dict[tuple[bytes, int], tuple[Any, Any, list[tuple[str, int]]]] = {}
        self.was_known = False

    def read(self, text: bytes, expected: Any, attachments: Sequence[bytes]) -> Any:
        key = (text, len(attachments)) if len(text) <= _MAX_TEXT_BYTES else None
        if key and (known := self._messages.get(key)) and known[0] is expected:
            (_, message, places), self.was_known = known, True
            if not places:
                return message
            return changed(message, **{name: attachments[index] for name, index in places})
        self.was_known = False
        try:
            data = json.loads(text)
            message = decode(data, expected, attachments)
        except (ValueError, RecursionError) as error:
            raise ProtocolError("a message is not JSON") from error
        kind: Any = type(message)
        names = attached_fields(kind) if attachments else ()
        if key and names is not None and _is_immutable(message, names):
            places = [(name, data[name]) for name in names if name in data]
            bare = changed(message, **dict.fromkeys(dict(places), b"")) if places else message
            remember(self._messages, key, (expected, bare, places))
        return message


def _is_immutable(message: object, attached: Sequence[str]) -> bool:
    try:
        hash(changed(message, **dict.fromkeys(attached)) if attached else message)
    except TypeError:
        return False
    return True


def remember(memory: dict[Any, Any], key: object, value: object) -> None:
    if len(memory) >= _REMEMBERED:
        memory.clear()
    memory[key] = value
