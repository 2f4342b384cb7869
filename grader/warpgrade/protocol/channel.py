"""Framed messages over a socket, with size limits and deadlines.

A frame is two 32-bit counts (bytes of JSON, attachments), a 64-bit size for each attachment, the
JSON, and then the attachments.
"""

import json
import socket
import struct
import time
from collections.abc import Callable
from typing import Any, TypeVar

from warpgrade.protocol.codec import ProtocolError, decode, encode

MAX_JSON_BYTES = 32 * 2**20
MAX_ATTACHED_BYTES = 2**31
MAX_ATTACHMENTS = 1024

_HEADER = struct.Struct("<II")
_CHUNK_BYTES = 2**22
_GRACE_SECONDS = 1.0
"""How long past a deadline data is still read. It bounds a sender that trickles bytes."""

Deadline = Callable[[], float]
"""Returns the seconds to wait before it is called again, or raises `TimeoutError`."""
Timeout = float | Deadline | None
Moved = TypeVar("Moved")


class ChannelClosed(Exception):
    """The process at the other end has gone."""


class Channel:
    """One end of a connection. A call raises `TimeoutError` after its timeout, in seconds."""

    def __init__(self, link: socket.socket, max_attached_bytes: int = MAX_ATTACHED_BYTES) -> None:
        self._link = link
        self._max_attached_bytes = max_attached_bytes

    def fileno(self) -> int:
        return self._link.fileno()

    def close(self) -> None:
        self._link.close()

    def send(self, message: object, timeout: Timeout = None) -> None:
        attachments: list[bytes] = []
        text = json.dumps(encode(message, attachments), separators=(",", ":")).encode()
        sizes = struct.pack(f"<{len(attachments)}Q", *map(len, attachments))
        deadline = _deadline(timeout)
        for data in (_HEADER.pack(len(text), len(attachments)) + sizes + text, *attachments):
            rest = memoryview(data)
            while rest:
                rest = rest[self._transfer(self._link.send, rest, deadline) :]

    def receive(self, expected: Any, timeout: Timeout = None) -> Any:
        """The next message, which must match the annotation `expected`."""
        deadline = _deadline(timeout)
        length, count = _HEADER.unpack(self._read(_HEADER.size, deadline))
        if length > MAX_JSON_BYTES or count > MAX_ATTACHMENTS:
            raise ProtocolError("a message is too large")
        sizes = struct.unpack(f"<{count}Q", self._read(8 * count, deadline))
        if sum(sizes) > self._max_attached_bytes:
            raise ProtocolError("a message carries too much data")
        text = self._read(length, deadline)
        attachments = [self._read(size, deadline) for size in sizes]
        try:
            return decode(json.loads(text), expected, attachments)
        except (ValueError, RecursionError) as error:
            raise ProtocolError("a message is not JSON") from error

    def _read(self, size: int, deadline: Deadline | None) -> bytes:
        # Memory is allocated as data arrives, so a false size costs the receiver nothing.
        chunks = []
        while size:
            chunk = self._transfer(self._link.recv, min(size, _CHUNK_BYTES), deadline)
            if not chunk:
                raise ChannelClosed
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)

    def _transfer(
        self, move: Callable[[Any], Moved], what: Any, deadline: Deadline | None
    ) -> Moved:
        while True:
            seconds = max(deadline(), 1e-3) if deadline else None
            try:
                self._link.settimeout(seconds)
                return move(what)
            except TimeoutError:
                if deadline is None or isinstance(deadline, _WallClock):
                    raise
            except ConnectionError as error:
                raise ChannelClosed from error


class _WallClock:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def __call__(self) -> float:
        left = self._end - time.monotonic()
        if left < -_GRACE_SECONDS:
            raise TimeoutError("a message is still on its way")
        return left


def _deadline(timeout: Timeout) -> Deadline | None:
    return _WallClock(timeout) if isinstance(timeout, int | float) else timeout
