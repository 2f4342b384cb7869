"""Frozen dataclasses to JSON and back, checked against their annotations.

`bytes` fields travel beside the JSON as attachments. Only types that the receiver names are ever
built, so a message cannot run code as a pickle can.
"""

import dataclasses
import functools
import types
import typing
from collections.abc import Sequence
from typing import Any, Literal

_INTEGERS = range(-(2**63), 2**64)


class ProtocolError(Exception):
    """The other side sent something that is not a well-formed message."""


def encode(value: object, attachments: list[bytes]) -> Any:
    """Convert `value` to JSON data, appending each `bytes` in it to `attachments`."""
    if isinstance(value, bytes):
        attachments.append(value)
        return len(attachments) - 1
    if isinstance(value, tuple):
        return [encode(item, attachments) for item in value]
    if isinstance(value, dict):
        return {key: encode(item, attachments) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        fields = {
            field.name: encode(getattr(value, field.name), attachments)
            for field in dataclasses.fields(value)
        }
        return {"type": type(value).__name__, **fields}
    return value


def decode(data: Any, expected: Any, attachments: Sequence[bytes] = ()) -> Any:
    """Build a value of type `expected` from JSON data, or raise `ProtocolError`."""
    origin, arguments = typing.get_origin(expected), typing.get_args(expected)
    if origin is None:
        return _decode_plain(data, expected, attachments)
    if origin in (types.UnionType, typing.Union):
        return _decode_union(data, arguments, attachments)
    if origin is Literal and isinstance(data, str) and data in arguments:
        return data
    if origin is dict and isinstance(data, dict):
        return {key: decode(item, arguments[1], attachments) for key, item in data.items()}
    if origin is tuple and isinstance(data, list):
        kinds = arguments[:1] * len(data) if arguments[-1] is ... else arguments
        if len(kinds) == len(data):
            pairs = zip(data, kinds, strict=True)
            return tuple(decode(item, kind, attachments) for item, kind in pairs)
    raise _mismatch(data, expected)


def _decode_plain(data: Any, expected: Any, attachments: Sequence[bytes]) -> Any:
    if type(data) is int:
        if expected is bytes and 0 <= data < len(attachments):
            return attachments[data]
        if expected in (int, float) and data in _INTEGERS:
            return expected(data)
    elif data is None and expected in (None, types.NoneType):
        return None
    elif type(data) is expected and expected in (str, float, bool):
        return data
    elif isinstance(data, dict) and _names(data, expected):
        return _decode_record(data, expected, attachments)
    raise _mismatch(data, expected)


def _decode_union(data: Any, options: tuple[Any, ...], attachments: Sequence[bytes]) -> Any:
    for option in options:
        if dataclasses.is_dataclass(option):
            if isinstance(data, dict) and _names(data, option):
                return _decode_record(data, option, attachments)
            continue
        try:
            return decode(data, option, attachments)
        except ProtocolError:
            continue
    raise _mismatch(data, "a known message")


def _decode_record(data: dict[str, Any], record: Any, attachments: Sequence[bytes]) -> Any:
    annotations = _annotations(record)
    try:
        return record(**{
            name: decode(item, annotations[name], attachments)
            for name, item in data.items()
            if name != "type"
        })  # fmt: skip
    except (KeyError, TypeError) as error:
        raise ProtocolError(f"wrong fields for {record.__name__}") from error


def _names(data: dict[str, Any], record: Any) -> bool:
    return dataclasses.is_dataclass(record) and data.get("type") == getattr(record, "__name__", "")


@functools.cache
def _annotations(record: Any) -> dict[str, Any]:
    return typing.get_type_hints(record)


def _mismatch(data: Any, expected: Any) -> ProtocolError:
    name = getattr(expected, "__name__", expected)
    return ProtocolError(f"expected {name}, got a {type(data).__name__}")
