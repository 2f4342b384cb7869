"""Framed messages over a socket, with size limits and deadlines.

A frame is two 32-bit counts (bytes of JSON, attachments), a 64-bit size for each attachment, the
JSON, and then the attachments.
"""

import select
import socket
import struct
import time
from collections.abc import Callable
from typing import Any, TypeVar

from warpgrade.protocol.codec import ProtocolError
from warpgrade.protocol.repeats import Reader, Writer

MAX_JSON_BYTES = 32 * 2**20
MAX_ATTACHED_BYTES = 2**31
MAX_ATTACHMENTS = 1024

_HEADER = struct.Struct("<II")
_CHUNK_BYTES = 2**22
_SMALL_BYTES = 2**13
"""A frame up to this size takes one system call to send, and two to receive."""
_PEEK, _DONT_WAIT = int(socket.MSG_PEEK), int(socket.MSG_DONTWAIT)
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
        self._writer, self._reader = Writer(), Reader()
        link.settimeout(None)

    def fileno(self) -> int:
        return self._link.fileno()

    def close(self) -> None:
        self._link.close()

    def send(self, message: object, timeout: Timeout = None) -> None:
        text, attachments = self._writer.write(message)
        sizes = list(map(len, attachments))
        parts = [struct.pack(f"<II{len(sizes)}Q", len(text), len(sizes), *sizes) + text]
        parts += attachments
        deadline = None if timeout is None else _deadline(timeout)
        for data in [b"".join(parts)] if sum(sizes) <= _SMALL_BYTES else parts:
            done = 0
            while done < len(data):
                rest = memoryview(data)[done:] if done else data
                done += self._transfer(self._link.send, rest, select.POLLOUT, deadline)

    def receive(self, expected: Any, timeout: Timeout = None) -> Any:
        """The next message, which must match the annotation `expected`."""
        deadline = None if timeout is None else _deadline(timeout)
        seen = self._transfer(self._peek, _SMALL_BYTES, select.POLLIN, deadline)
        if parts := _parts_of_whole_frame(seen):
            self._link.recv(len(seen))
            text, *attachments = parts
            self._check_sizes(len(text), len(attachments), sum(map(len, attachments)))
            return self._reader.read(text, expected, attachments)
        length, count = _HEADER.unpack(self._read(deadline, _HEADER.size))
        self._check_sizes(length, count, 0)
        sizes = struct.unpack(f"<{count}Q", self._read(deadline, 8 * count))
        self._check_sizes(length, count, sum(sizes))
        text = self._read(deadline, length)
        return self._reader.read(text, expected, [self._read(deadline, size) for size in sizes])

    def _check_sizes(self, json_bytes: int, attachments: int, attached_bytes: int) -> None:
        if json_bytes > MAX_JSON_BYTES or attachments > MAX_ATTACHMENTS:
            raise ProtocolError("a message is too large")
        if attached_bytes > self._max_attached_bytes:
            raise ProtocolError("a message carries too much data")

    def _peek(self, size: int, flags: int) -> bytes:
        """What follows a frame must stay in the socket, where `select` sees it."""
        return self._link.recv(size, flags | _PEEK)

    def _read(self, deadline: Deadline | None, size: int) -> bytes:
        # Memory is allocated as data arrives, so a false size costs the receiver nothing.
        chunks = []
        while size:
            most = min(size, _CHUNK_BYTES)
            if not (chunk := self._transfer(self._link.recv, most, select.POLLIN, deadline)):
                raise ChannelClosed
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)

    def _transfer(
        self, move: Callable[[Any, int], Moved], what: Any, event: int, deadline: Deadline | None
    ) -> Moved:
        try:
            while deadline:
                seconds = max(deadline(), 1e-3)
                try:
                    return move(what, _DONT_WAIT)
                except BlockingIOError:
                    waiting = select.poll()
                    waiting.register(self._link, event)
                if not waiting.poll(1000 * seconds) and isinstance(deadline, _WallClock):
                    raise TimeoutError("timed out")
            return move(what, 0)
        except ConnectionError as error:
            raise ChannelClosed from error


def _parts_of_whole_frame(data: bytes) -> list[bytes] | None:
    """The JSON and the attachments, if `data` is exactly one frame."""
    try:
        length, count = _HEADER.unpack_from(data)
        sizes = struct.unpack_from(f"<{count}Q", data, _HEADER.size) if count else ()
    except struct.error:
        return None
    parts, start = [], _HEADER.size + 8 * count
    for size in (length, *sizes):
        parts.append(data[start : start + size])
        start += size
    return parts if start == len(data) else None


class _WallClock:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def __call__(self) -> float:
        left = self._end - time.monotonic()
        if left < -_GRACE_SECONDS:
            raise TimeoutError("a message is still on its way")
        return left


def _deadline(timeout: Timeout) -> Deadline | None:
    return _WallClock(timeout) if isinstance(timeout, (int, float)) else timeout
