"""A compiled program's process, and the two pipes to it. The other end is `channel.cpp`."""

import codecs
import contextlib
import enum
import os
import select
import signal
import struct
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from warpgrade.runner.driver.host import Host, Touched

_MAX_WORDS, _MAX_FRAMES, _BLOCK_FRAMES = 14, 64, 14
_MESSAGE = struct.Struct(f"3Q{_MAX_WORDS}Q80s{_MAX_FRAMES}Q")
_COMMAND = struct.Struct("5Q")
_BLOCK = struct.Struct(f"3Q{2 * _BLOCK_FRAMES}Q")
_RETURN, _READ, _WRITE, _INVOKE = range(4)
_CHUNK_BYTES = 2**20
_ANSWER_SECONDS = 0.3


class Kind(enum.IntEnum):
    HELLO, IDLE, CALL, DONE, SIGNAL, BAD_FREE, ABORT, EXIT, WHERE = range(9)


@dataclass(frozen=True)
class Message:
    kind: Kind
    thread: int
    name: str
    words: tuple[int, ...]
    frames: tuple[int, ...]
    """The addresses of the running calls, innermost first."""


class Runtime(NamedTuple):
    """The addresses that a program sends as it starts."""

    base: int
    managed_start: int
    managed_end: int
    map_pages: int
    retire_pages: int
    protect_pages: int
    malloc: int
    free: int
    strlen: int
    find_block: int
    demangle: int


@dataclass(frozen=True)
class Block:
    """Memory from `malloc` or `new`."""

    start: int
    size: int
    is_freed: bool
    allocated_at: tuple[int, ...]
    freed_at: tuple[int, ...]


class Ended(Exception):
    """The process has closed its pipes."""


class BadAddress(Exception):
    def __init__(self, address: int, is_write: bool) -> None:
        super().__init__(f"{address:#x} is not the host's memory")
        self.address, self.is_write = address, is_write


class Process(Host):
    wait_call = "cudaDeviceSynchronize()"
    faults_in_system_calls = True

    def __init__(
        self,
        program: Path,
        arguments: Sequence[str],
        handle: Callable[[Message], int],
        *,
        captured: bool,
    ) -> None:
        """`handle` answers each message. If `captured`, output goes to `sys.stdout`."""
        self._handle = handle
        self._constants: dict[str, int] = {}
        self._watchers: dict[Touched, None] = {}
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._messages, their_messages = os.pipe()
        their_commands, self._commands = os.pipe()
        pipes = {"WARPGRADE_MESSAGES": their_messages, "WARPGRADE_COMMANDS": their_commands}
        try:
            self._child = subprocess.Popen(
                arguments,
                executable=program,
                env=os.environ | {name: str(pipe) for name, pipe in pipes.items()},
                pass_fds=tuple(pipes.values()),
                stdin=subprocess.DEVNULL if captured else None,
                stdout=subprocess.PIPE if captured else None,
                stderr=subprocess.STDOUT if captured else None,
            )
        finally:
            os.close(their_messages)
            os.close(their_commands)
        self._outputs = [self._child.stdout.fileno()] if self._child.stdout else []

    def greet(self) -> None:
        self.runtime = Runtime(*self._receive().words)
        self.answer(0)

    def serve_until(self, kind: Kind) -> Message:
        """Answer messages until one of this kind comes."""
        while (message := self._receive()).kind != kind:
            if message.kind != Kind.WHERE:
                self.answer(self._handle(message))
        return message

    def answer(self, value: int) -> None:
        self._command(_RETURN, value)

    def running_frames(self) -> tuple[int, ...]:
        """Interrupt the program to ask where it is. It cannot go on afterwards."""
        try:
            self._child.send_signal(signal.SIGURG)
        except PermissionError:  # A sandbox lets a job signal only its whole group.
            os.kill(0, signal.SIGURG)
        self._outputs = []
        with contextlib.suppress(Ended):
            if select.select([self._messages], [], [], _ANSWER_SECONDS)[0]:
                return self._receive().frames
        return ()

    def wait(self) -> int:
        """The exit status of a process that has ended, or minus the signal that ended it."""
        return self._child.wait()

    def close(self) -> None:
        # In a sandbox it cannot be killed from here. It exits when it finds its pipes closed.
        with contextlib.suppress(PermissionError):
            self._child.kill()
            self._child.wait()
        os.close(self._messages)
        os.close(self._commands)
        if self._child.stdout:
            self._child.stdout.close()

    def touched(self, address: int) -> bool:
        return any(watcher(address) for watcher in self._watchers)

    def find_block(self, address: int) -> Block | None:
        """The block that holds an address, or that ends just before it."""
        if not (found := self.call(self.runtime.find_block, address)):
            return None
        start, size, is_freed, *frames = _BLOCK.unpack(self.read(found, _BLOCK.size))
        allocated_at, freed_at = tuple(frames[:_BLOCK_FRAMES]), tuple(frames[_BLOCK_FRAMES:])
        return Block(start, size, bool(is_freed), allocated_at, freed_at)

    def allocate(self, data: bytes) -> int:
        """Copy `data` into memory from `malloc`."""
        if not (address := self.call(self.runtime.malloc, max(len(data), 1))):
            raise MemoryError(f"no room for {len(data):,} bytes")
        self.write(address, data)
        return address

    def read(self, address: int, size: int) -> bytes:
        self._begin_copy(_READ, address, size)
        return self._read_pipe(size)

    def read_string(self, address: int) -> bytes:
        self.read(address, 1)
        return self.read(address, self.call(self.runtime.strlen, address))

    def write(self, address: int, data: bytes) -> None:
        self._begin_copy(_WRITE, address, len(data))
        self._write_pipe(data)

    def constant(self, text: str) -> int:
        if text not in self._constants:
            self._constants[text] = self.allocate(text.encode(errors="replace") + b"\0")
        return self._constants[text]

    def call(self, function: int, *arguments: int) -> int:
        self._command(_INVOKE, function, *arguments)
        return self.serve_until(Kind.DONE).words[0]

    def map(self, size: int, address: int = 0) -> int:
        return self.call(self.runtime.map_pages, size, address)

    def unmap(self, address: int, size: int) -> None:
        self.call(self.runtime.retire_pages, address, size)

    def protect(self, address: int, size: int, access: int, touched: Touched) -> None:
        self._watchers[touched] = None
        self.call(self.runtime.protect_pages, address, size, access)

    def _begin_copy(self, action: int, address: int, size: int) -> None:
        while True:
            self._command(action, address, size)
            is_usable, bad_address = self.serve_until(Kind.DONE).words
            if is_usable:
                return
            # The processor does not say which address it was if that is no host's at all.
            if not self.touched(bad_address := bad_address or address):
                raise BadAddress(bad_address, action == _WRITE)

    def _command(self, *words: int) -> None:
        self._write_pipe(_COMMAND.pack(*(word % 2**64 for word in (*words, 0, 0, 0)[:5])))

    def _receive(self) -> Message:
        while self._outputs and self._outputs[0] in self._readable():
            if data := os.read(self._outputs[0], _CHUNK_BYTES):
                sys.stdout.write(self._decoder.decode(data))
            else:
                self._outputs = []
        kind, thread, count, *rest = _MESSAGE.unpack(self._read_pipe(_MESSAGE.size))
        name = rest[_MAX_WORDS].partition(b"\0")[0].decode(errors="replace")
        frames = tuple(filter(None, rest[_MAX_WORDS + 1 :]))
        return Message(Kind(kind), thread, name, tuple(rest[: min(count, _MAX_WORDS)]), frames)

    def _readable(self) -> list[int]:
        return select.select([self._messages, *self._outputs], [], [])[0]

    def _read_pipe(self, size: int) -> bytes:
        chunks = []
        while size:
            if not (chunk := os.read(self._messages, min(size, _CHUNK_BYTES))):
                raise Ended
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)

    def _write_pipe(self, data: bytes) -> None:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[os.write(self._commands, rest) :]
        except BrokenPipeError:
            raise Ended from None
