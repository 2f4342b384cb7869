"""How a CUDA call is declared: a function of the forwarder and the call's C arguments, as ints."""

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


def invalid_value(message: str) -> DeviceError:
    return DeviceError("CUDA_ERROR_INVALID_VALUE", message)


def driver_status(code: str) -> int:
    """The number of a `CUresult`, from its name."""
    from cuda.bindings.driver import CUresult

    return int(getattr(CUresult, code, CUresult.CUDA_ERROR_UNKNOWN))


def runtime_error_name(status: int) -> str:
    from cuda.bindings.runtime import cudaError_t

    names = (name for name, value in cudaError_t.__members__.items() if value == status)
    return str(next(names, "cudaErrorUnknown"))
