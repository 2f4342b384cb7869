"""How a CUDA call is declared: a function of the forwarder and the call's C arguments, as ints."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from warpgrade.protocol.commands import DeviceError

Function = TypeVar("Function", bound=Callable[..., int | None])


@dataclass(frozen=True)
class Call:
    function: Callable[..., int | None]
    """Returns None for success or the C function's own result, or raises `DeviceError`."""
    releases: bool = False
    """Whether it frees a resource. A finaliser may make such a call in the middle of another."""


class Calls(dict[str, Call]):
    """A table of calls by name. One function serves the driver and the runtime where it can."""

    def implement(self, *names: str, releases: bool = False) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.update(dict.fromkeys(names, Call(function, releases)))
            return function

        return register

    def ignore(self, *names: str) -> None:
        """Register calls that succeed without doing anything."""
        self.update(dict.fromkeys(names, Call(lambda *_: None)))


def put_int(pointer: int, value: int) -> None:
    if pointer:
        ctypes.c_int.from_address(pointer).value = value


def put_word(pointer: int, value: int) -> None:
    """Write a 64-bit value: a pointer, a handle or a size."""
    if pointer:
        ctypes.c_uint64.from_address(pointer).value = value


def get_word(pointer: int, index: int = 0) -> int:
    return ctypes.c_uint64.from_address(pointer + 8 * index).value


def put_text(pointer: int, capacity: int, text: str) -> None:
    data = text.encode()[: capacity - 1] + b"\0"
    ctypes.memmove(pointer, data, len(data))


def get_text(pointer: int) -> str:
    return ctypes.string_at(pointer).decode(errors="replace")


def invalid_value(message: str) -> DeviceError:
    return DeviceError("CUDA_ERROR_INVALID_VALUE", message)
