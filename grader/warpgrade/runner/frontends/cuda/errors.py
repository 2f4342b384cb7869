"""CUDA's error state as a C++ program sees it, and the failures that it has and has not seen."""

from dataclasses import dataclass

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.calls import driver_status, runtime_error_name

INVALID_CONFIGURATION, INVALID_SYMBOL, INVALID_DEVICE_FUNCTION = 9, 13, 98
STICKY = (700, 702, 710, *range(714, 720))
"""A kernel's faults. Each shows at the next wait, and from then on in every call."""

# Programs print these and compare them, so they are the runtime's own words.
TEXTS = {
    0: "no error",
    1: "invalid argument",
    2: "out of memory",
    INVALID_CONFIGURATION: "invalid configuration argument",
    INVALID_SYMBOL: "invalid device symbol",
    21: "invalid copy direction for memcpy",
    INVALID_DEVICE_FUNCTION: "invalid device function",
    101: "invalid device ordinal",
    400: "invalid resource handle",
    600: "device not ready",
    700: "an illegal memory access was encountered",
    701: "too many resources requested for launch",
    702: "the launch timed out and was terminated",
    710: "device-side assert triggered",
    716: "misaligned address",
    719: "unspecified launch failure",
    720: "too many blocks in cooperative launch",
    801: "operation not supported",
}


class RuntimeFailure(Exception):
    """A call has failed with one of the runtime's own error numbers."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class FailedCall:
    call: str
    place: Place | None
    status: int
    reason: str
    is_seen: bool
    """Whether the program looked at the result, or asked for the last error afterwards."""

    def finding(self) -> Finding:
        is_launch = self.call == "cudaLaunchKernel"
        what = "This launch" if is_launch else self.call
        message = (
            f"{what} failed with {runtime_error_name(self.status)}: {self.reason.rstrip('.')}."
        )
        if not self.is_seen:
            check = "cudaGetLastError() after it" if is_launch else "what it returns"
            message += f" The program goes on as if it had worked: check {check}."
        return finding_at(self.place, "invalid-launch" if is_launch else "exception", message)


class Errors:
    def __init__(self, gpu: Forwarder) -> None:
        self._gpu = gpu
        self.failures: list[FailedCall] = []
        self.sticky = 0
        self._coming = 0
        """A kernel's fault that the host has not waited for yet."""
        self._has_launched = False

    def launched(self, fault: int = 0) -> None:
        self._has_launched, self._coming = True, self._coming or fault

    def host_waited(self) -> None:
        if self._has_launched and not self._coming and (code := self._gpu.send(cmd.TakeFault())):
            self._coming = driver_status(code)
        self.sticky, self._coming, self._has_launched = self.sticky or self._coming, 0, False

    def reset(self) -> None:
        self.host_waited()
        self.sticky = self._gpu.thread.last_status = 0

    def last(self, *, clear: bool) -> int:
        status = self.sticky or self._gpu.thread.last_status
        for failure in self.failures if status else ():
            failure.is_seen = True
        if clear:
            self._gpu.thread.last_status = 0
        return status


def status_of(error: DeviceError | RuntimeFailure) -> int:
    if isinstance(error, RuntimeFailure):
        return error.status
    return driver_status(error.code)
