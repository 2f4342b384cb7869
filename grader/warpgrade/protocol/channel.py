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
from warpgrade.protocol.repeats import Reader, Writer, remember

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
        self._sent: dict[int, tuple[object, bytes]] = {}
        """Small frames that repeat, by the identity of the message, which is held to keep it."""
        self._received: dict[bytes, tuple[Any, Any]] = {}
        """Small frames that repeat, each with the type that it was checked as, and its message."""
        link.settimeout(None)

    def fileno(self) -> int:
        return self._link.fileno()

    def close(self) -> None:
        self._link.close()

    def send(self, message: object, timeout: Timeout = None) -> None:
        known = self._sent.get(id(message))
        parts, done = [known[1]] if known else self._frame(message), 0
        try:  # Nearly every frame goes at once, and needs no deadline.
            done = self._link.send(parts[0], _DONT_WAIT)
            if done == len(parts[0]) and len(parts) == 1:
                return
        except BlockingIOError:
            pass
        except ConnectionError as error:
            raise ChannelClosed from error
        deadline = _deadline(timeout)
        for index, part in enumerate(parts):
            rest = memoryview(part)[0 if index else done :]
            while rest:
                rest = rest[self._transfer(self._link.send, rest, select.POLLOUT, deadline) :]

    def _frame(self, message: object) -> list[bytes]:
        text, attachments = self._writer.write(message)
        sizes = list(map(len, attachments))
        head = struct.pack(f"<II{len(sizes)}Q", len(text), len(sizes), *sizes) + text
        if sum(sizes) > _SMALL_BYTES:
            return [head, *attachments]
        frame = b"".join((head, *attachments))
        if self._writer.was_known or message is None or message == "":
            remember(self._sent, id(message), (message, frame))
        return [frame]

    def receive(self, expected: Any, timeout: Timeout = None) -> Any:
        """The next message, which must match the annotation `expected`."""
        try:  # Only a peek, since what follows a frame must stay where `select` sees it.
            seen = self._link.recv(_SMALL_BYTES, _PEEK if timeout is None else _PEEK | _DONT_WAIT)
        except BlockingIOError:
            seen = b""
        except ConnectionError as error:
            raise ChannelClosed from error
        if (known := self._received.get(seen)) and known[0] is expected:
            self._link.recv(len(seen))
            return known[1]
        deadline = _deadline(timeout)
        seen = seen or self._transfer(self._peek, _SMALL_BYTES, select.POLLIN, deadline)
        if parts := _parts_of_whole_frame(seen):
            self._link.recv(len(seen))
            text, *attachments = parts
            self._check_sizes(len(text), len(attachments), sum(map(len, attachments)))
            message = self._reader.read(text, expected, attachments)
            if self._reader.was_known:
                remember(self._received, seen, (expected, message))
            return message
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
