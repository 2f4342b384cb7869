"""A device process whose CUDA back end talks, through the forwarded driver, to the virtual GPU.

The back end is the real one, down to its calls of `cuda.bindings`. What it asks of the card is
appended to the file that CARD_LOG names, if any, one command a line.
"""

import fcntl
import os
import runpy
from dataclasses import dataclass, replace

from warpgrade.device.virtual.backend import MEMORY_BYTES, VirtualBackend
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import Configure
from warpgrade.runner import driver

EXCLUSIVE_PROCESS = 3
STICKY_CODES = {
    "out-of-bounds": "CUDA_ERROR_ILLEGAL_ADDRESS",
    "misaligned": "CUDA_ERROR_MISALIGNED_ADDRESS",
    "exception": "CUDA_ERROR_LAUNCH_FAILED",
}


@dataclass
class Card:
    """A fake card. It reports no findings: as on a real one, a fault fails every later call."""

    compute_capability: tuple = (8, 0)
    total_bytes: int = MEMORY_BYTES
    free_bytes: int = MEMORY_BYTES
    exclusive: bool = False
    failing_kernel: str = "wears_out"
    """Launching a kernel with this in its name causes an ECC error."""
    slowdown: float = 0.0
    """How much longer each timing is than the one before."""

    def __post_init__(self):
        self.timings = 0
        self.sizes = {}
        self.virtual = VirtualBackend("a100")
        self.virtual.configure(Configure(checks=False, counters=True))
        self.sticky = None
        self.log = os.open(os.environ.get("CARD_LOG", os.devnull), os.O_WRONLY | os.O_APPEND)

    def execute(self, command):
        if self.sticky:
            raise cmd.DeviceError(self.sticky, "the context is lost")
        words = [type(command).__name__, getattr(command, "kernel", "")]
        words += ["pinned"] * getattr(command, "pinned", False)
        os.write(self.log, " ".join(filter(None, words)).encode() + b"\n")
        if isinstance(command, cmd.Launch) and self.failing_kernel in command.kernel:
            self.sticky = "CUDA_ERROR_ECC_UNCORRECTABLE"
        if isinstance(command, cmd.Allocate) and command.size > self.free_bytes:
            raise cmd.DeviceError("CUDA_ERROR_OUT_OF_MEMORY", "out of memory")
        if isinstance(command, cmd.CreateStream) and self.exclusive:
            self.take_the_only_context()
        try:
            reply = self.virtual.execute(command)
        finally:
            kinds = [finding.kind for finding in self.virtual.take_findings()]
        if "invalid-launch" in kinds:
            raise cmd.DeviceError("CUDA_ERROR_INVALID_VALUE", "invalid argument")
        self.sticky = next(filter(None, map(STICKY_CODES.get, kinds)), self.sticky)
        if isinstance(command, cmd.Allocate):
            self.sizes[reply] = command.size
            self.free_bytes -= command.size
        elif isinstance(command, cmd.Free):
            self.free_bytes += self.sizes.pop(command.address)
        elif isinstance(command, cmd.Elapsed):
            self.timings += 1
            reply *= 1 + self.slowdown * self.timings
        return self.describe(reply) if isinstance(command, cmd.Describe) else reply

    def describe(self, virtual):
        return replace(
            virtual,
            name=f"Forwarded {virtual.name}",
            compute_capability=self.compute_capability,
            total_bytes=self.total_bytes,
            free_bytes=self.free_bytes,
            attributes=virtual.attributes | {"COMPUTE_MODE": EXCLUSIVE_PROCESS * self.exclusive},
        )

    def take_the_only_context(self):
        """Imitate exclusive-process mode, with a lock on this file that lasts until exit."""
        try:
            fcntl.flock(os.open(__file__, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise cmd.DeviceError("CUDA_ERROR_DEVICE_UNAVAILABLE", "it is busy") from None


def install(**traits):
    driver.install(Card(**traits))
    from warpgrade.device.cuda import kernels

    assemble = kernels.assemble
    # The real assembler still runs, but the virtual GPU is given the PTX that the cubin came from.
    kernels.assemble = lambda ptx, target: replace(assemble(ptx, target), cubin=ptx + b"\0")


def main(**traits):
    install(**traits)
    runpy.run_module("warpgrade.device", run_name="__main__")


if __name__ == "__main__":
    main()
