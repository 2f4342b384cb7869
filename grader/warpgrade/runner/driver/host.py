"""The process in which a program's host code runs, and whose pointers its CUDA calls pass."""

import ctypes
import functools
import mmap
import signal
import struct
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

NO_ACCESS, READ_ONLY, READ_WRITE = 0, mmap.PROT_READ, mmap.PROT_READ | mmap.PROT_WRITE

Touched = Callable[[int], bool]
"""Gets the address of a page fault, and tells whether the instruction may now run again."""


class Host(ABC):
    wait_call: str
    """How the program's language waits for the device."""
    faults_in_system_calls: bool
    """Whether a protected page can be read from a file or written to one."""

    @abstractmethod
    def read(self, address: int, size: int) -> bytes: ...

    @abstractmethod
    def read_string(self, address: int) -> bytes: ...

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def constant(self, text: str) -> int:
        """The address of a C string that is never freed."""

    @abstractmethod
    def call(self, function: int, *arguments: int) -> int:
        """Call a C function of up to three integers or pointers."""

    @abstractmethod
    def map(self, size: int, address: int = 0) -> int:
        """Map zeroed pages, at `address` if one is given. Returns 0 if that cannot be done."""

    @abstractmethod
    def unmap(self, address: int, size: int) -> None: ...

    @abstractmethod
    def protect(self, address: int, size: int, access: int, touched: Touched) -> None:
        """Limit access to whole pages. A use that breaks the limit calls `touched`."""

    def get_word(self, pointer: int, index: int = 0) -> int:
        return int.from_bytes(self.read(pointer + 8 * index, 8), "little")

    def get_text(self, pointer: int) -> str:
        return self.read_string(pointer).decode(errors="replace")

    def put(self, pointer: int, layout: str, *values: float) -> None:
        """Write values in a layout of the `struct` module, unless the pointer is null."""
        if pointer:
            self.write(pointer, struct.pack(layout, *values))

    def put_int(self, pointer: int, value: int) -> None:
        self.put(pointer, "I", value % 2**32)

    def put_word(self, pointer: int, value: int) -> None:
        """Write a 64-bit value: a pointer, a handle or a size."""
        self.put(pointer, "Q", value)

    def put_text(self, pointer: int, capacity: int, text: str) -> None:
        self.write(pointer, text.encode()[: capacity - 1] + b"\0")


_WORD = ctypes.c_uint64
_SignalHandler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.POINTER(_WORD), ctypes.c_void_p)
_SA_SIGINFO = 4
_SI_ADDR = 2
"""The word of `siginfo_t` that holds the faulting address."""


class _SignalAction(ctypes.Structure):
    _fields_ = (
        ("handler", _SignalHandler),
        ("mask", _WORD * 16),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


class OwnProcess(Host):
    """This process, in which Python programs run."""

    wait_call = "the stream's or the device's synchronize()"
    faults_in_system_calls = False

    def __init__(self) -> None:
        self._strings: dict[str, ctypes.Array[ctypes.c_char]] = {}
        self._fault_handler: _SignalAction | None = None

    def read(self, address: int, size: int) -> bytes:
        return ctypes.string_at(address, size)

    def read_string(self, address: int) -> bytes:
        return ctypes.string_at(address)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(address, data, len(data))

    def constant(self, text: str) -> int:
        buffer = ctypes.create_string_buffer(text.encode(errors="replace"))
        return ctypes.addressof(self._strings.setdefault(text, buffer))

    def call(self, function: int, *arguments: int) -> int:
        return int(ctypes.CFUNCTYPE(_WORD, *[_WORD] * len(arguments))(function)(*arguments))

    def map(self, size: int, address: int = 0) -> int:
        flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        start = _libc().mmap(_WORD(address), _WORD(size), READ_WRITE, flags, -1, _WORD(0))
        if start != -1 and address not in (0, start):
            self.unmap(start, size)
            return 0
        return int(max(start, 0))

    def unmap(self, address: int, size: int) -> None:
        _libc().munmap(_WORD(address), _WORD(size))

    def protect(self, address: int, size: int, access: int, touched: Touched) -> None:
        self._fault_handler = self._fault_handler or _handle_faults(touched)
        _libc().mprotect(_WORD(address), _WORD(size), access)


def _handle_faults(touched: Touched) -> _SignalAction:
    """Python's own handlers run too late for a fault, so this one is installed through C."""
    previous = _SignalAction()

    def on_fault(number: int, details: Any, _: int) -> None:
        handled = False
        try:
            handled = touched(details[_SI_ADDR])
        finally:
            if not handled:  # The instruction faults again, and the process ends as it would have.
                _libc().sigaction(number, ctypes.byref(previous), None)

    action = _SignalAction(handler=_SignalHandler(on_fault), flags=_SA_SIGINFO)
    _libc().sigaction(signal.SIGSEGV, ctypes.byref(action), ctypes.byref(previous))
    return action


@functools.cache
def _libc() -> ctypes.CDLL:
    libc = ctypes.CDLL(None)
    libc.mmap.restype = ctypes.c_int64
    return libc
