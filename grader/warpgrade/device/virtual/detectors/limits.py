"""Launches that a card would reject."""

import math
from collections.abc import Callable

from warpgrade.device import ptx
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.ir.program import MAX_LOCAL_BYTES, Storage
from warpgrade.device.virtual.machine.state import Space
from warpgrade.device.virtual.runtime.run import Gpu
from warpgrade.languages import is_from_library, launch_remedies
from warpgrade.model.cards import MAX_BLOCK, MAX_GRID, MAX_STATIC_SHARED_BYTES, MAX_THREADS, Card
from warpgrade.protocol.commands import DeviceError, KernelInfo, Launch

MAX_PARAMETER_BYTES = 32764
_MAX_REMEMBERED = 64
_THREADS_THAT_ALWAYS_FIT = 256
"""A thread has at most 255 registers, and a block 65,536."""


class LaunchLimits(Detector):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__(gpu)
        self._accepted: dict[object, tuple[ptx.Function, Storage]] = {}
        """Recent launches within the limits. Holding both objects keeps their identities theirs."""

    def check_resources(
        self, launch: Launch, kernel: ptx.Function, resources: Callable[[], KernelInfo]
    ) -> None:
        threads = math.prod(launch.block)
        # The assembler fits a kernel to its launch bounds, and `check_limits` tests those.
        if kernel.max_threads or not _THREADS_THAT_ALWAYS_FIT < threads <= MAX_THREADS:
            return
        if is_from_library(launch.kernel):
            return  # Its block fits, and assembling it would take tens of milliseconds.
        try:
            info = resources()
        except DeviceError:
            return  # What the assembler cannot take is named when a thread gets there.
        if threads > info.max_threads:
            reason = _too_many_registers(self.gpu.card, launch, info)
            self._reject(launch, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", reason)

    def check_limits(self, launch: Launch, kernel: ptx.Function, storage: Storage) -> None:
        sizes = launch.shared_bytes, launch.shared_limit, len(launch.parameters)
        key = id(kernel), id(storage), launch.grid, launch.block, sizes, launch.cooperative
        if key in self._accepted:
            return
        if reason := _violation(self.gpu.card, launch, kernel, storage):
            self._reject(launch, "CUDA_ERROR_INVALID_VALUE", reason)
        if launch.cooperative and (reason := _does_not_fit(self.gpu.card, launch, storage)):
            self._reject(launch, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", reason)
        if len(self._accepted) >= _MAX_REMEMBERED:
            self._accepted.clear()
        self._accepted[key] = kernel, storage

    def _reject(self, launch: Launch, code: str, reason: str) -> None:
        self.gpu.log.report("invalid-launch", launch.origin, reason, kernel=launch.title[:200])
        raise DeviceError(code, reason)


def _too_many_registers(card: Card, launch: Launch, info: KernelInfo) -> str:
    threads = math.prod(launch.block)
    cap = launch_remedies(launch.kernel, launch.origin).cap_registers.format(threads=threads)
    return (
        f"Each thread of this kernel needs {info.registers} registers. A block has "
        f"{card.registers_per_sm:,}, and a GPU rounds each warp's share up, so they are enough "
        f"for {info.max_threads:,} threads but not for {threads:,}. Launch blocks of at most "
        f"{info.max_threads:,} threads, or {cap}."
    )


def _violation(card: Card, launch: Launch, kernel: ptx.Function, storage: Storage) -> str | None:
    threads = math.prod(launch.block)
    if min(*launch.grid, *launch.block) < 1:
        return (
            f"A launch needs at least one block and one thread, but the grid is {launch.grid} and "
            f"the block {launch.block}. Round the blocks up: (n + threads - 1) // threads."
        )
    if threads > MAX_THREADS:
        return (
            f"A block of {launch.block} has {threads:,} threads, and the limit is {MAX_THREADS:,}. "
            "Use smaller blocks and more of them; the grid comes first in a launch, then the block."
        )
    if kernel.max_threads and threads > kernel.max_threads:
        return (
            f"A block of {launch.block} has {threads:,} threads, but the kernel's launch bounds "
            f"set a limit of {kernel.max_threads:,}. Use smaller blocks, or raise the bounds."
        )
    for name, sides, limits in (
        ("block", launch.block, MAX_BLOCK),
        ("grid", launch.grid, MAX_GRID),
    ):
        for axis, side, most in zip("xyz", sides, limits, strict=True):
            if side > most:
                return (
                    f"The {name} is {side:,} long in {axis}, and the limit there is {most:,}. "
                    "Put the long side in x, or let each thread loop."
                )
    if reason := _too_much_shared(card, launch, storage.bytes_of(Space.SHARED)):
        return reason
    if (local := storage.bytes_of(Space.LOCAL) + storage.stack_bytes) > MAX_LOCAL_BYTES:
        return (
            f"Each thread needs {local:,} bytes of local memory; the limit is {MAX_LOCAL_BYTES:,}."
            " Use smaller arrays, or pass the kernel a device array to work in."
        )
    expected = sum(last.offset + last.size for last in kernel.parameter_layout()[-1:])
    if not expected <= len(launch.parameters) <= MAX_PARAMETER_BYTES:
        return f"The kernel takes {expected:,} bytes of arguments, not {len(launch.parameters):,}."
    return None


def _too_much_shared(card: Card, launch: Launch, static: int) -> str | None:
    shared, most = static + launch.shared_bytes, card.shared_bytes_per_block
    asks = f"Each block asks for {shared:,} bytes of shared memory"
    smaller = "Use smaller tiles or a narrower type."
    if static > MAX_STATIC_SHARED_BYTES:
        return f"{asks}, and the limit is {MAX_STATIC_SHARED_BYTES:,} for fixed arrays. {smaller}"
    if launch.shared_bytes < 0 or shared > most:
        return f"{asks}, and the limit is {most:,}. {smaller}"
    if shared > (allowed := max(MAX_STATIC_SHARED_BYTES, static + launch.shared_limit)):
        remedy = launch_remedies(launch.kernel, launch.origin).opt_in
        return (
            f"{asks}, and the limit is {allowed:,} unless the kernel opts in to more. "
            + remedy.format(size=launch.shared_bytes)
        )
    return None


def _does_not_fit(card: Card, launch: Launch, storage: Storage) -> str | None:
    threads, blocks = math.prod(launch.block), math.prod(launch.grid)
    shared = storage.bytes_of(Space.SHARED) + launch.shared_bytes
    if blocks > (room := card.sms * card.resident_blocks(threads, shared)):
        return (
            f"A grid that synchronises must fit on the card all at once: {room:,} blocks of this "
            f"size, not {blocks:,}. Launch fewer, and let each thread loop."
        )
    return None
