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
    """Raises `DeviceError`, or gives None for success, or gives the C function's own result."""
    releases: bool = False
    """Finalisers make such calls, so the garbage collector may start one inside any other."""


class Calls(dict[str, Call]):
    """A family of calls by name. One function serves the driver and the runtime where it can."""

    def answer(self, *names: str, releases: bool = False) -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self.update(dict.fromkeys(names, Call(function, releases)))
            return function

        return register

    def accept(self, *names: str) -> None:
        """Calls that succeed and have nothing to do here."""
        self.update(dict.fromkeys(names, Call(lambda *_: None)))


def put_int(pointer: int, value: int) -> None:
    if pointer:
        ctypes.c_int.from_address(pointer).value = value


def put_word(pointer: int, value: int) -> None:
    """A pointer, a handle or a size."""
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
