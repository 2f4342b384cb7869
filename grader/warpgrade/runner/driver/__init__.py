"""The forwarded driver: CUDA's driver and runtime calls, answered by a Warpgrade device.

`devices`, `kernels`, `memory`, `copies` and `streams` each implement a table of calls, on the state
in `forwarder`. `capsules` installs those tables in `cuda.bindings`, for a Python program. They
reach a program's memory through a `Host`, so they serve a compiled program in another process too.
"""

import os

from warpgrade.runner.driver import capsules, copies, devices, kernels, memory, streams
from warpgrade.runner.driver.forwarder import Device, Forwarder
from warpgrade.runner.student import StudentCode

__all__ = ["CALLS", "Device", "Forwarder", "install"]

CALLS = devices.calls | kernels.calls | memory.calls | copies.calls | streams.calls


def install(device: Device, code: StudentCode | None = None) -> Forwarder:
    """Send every call of `cuda.bindings` to `device`, for the rest of this process.

    Call it before `cuda.bindings.driver` is imported. Calling it again switches the device.
    """
    forwarder = Forwarder(device, code or StudentCode())
    # As in CUDA, a forked child cannot use its parent's device.
    os.register_at_fork(after_in_child=forwarder.close)
    capsules.redirect(forwarder, CALLS)
    return forwarder
