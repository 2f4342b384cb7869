"""Launches that a card would reject."""

import math

from warpgrade.device import ptx
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.ir.program import MAX_LOCAL_BYTES, Storage
from warpgrade.device.virtual.machine.state import Space
from warpgrade.model.cards import MAX_BLOCK, MAX_GRID, MAX_STATIC_SHARED_BYTES, MAX_THREADS, Card
from warpgrade.protocol.commands import DeviceError, Launch

MAX_PARAMETER_BYTES = 32764


class LaunchLimits(Detector):
    def check_limits(self, launch: Launch, kernel: ptx.Function, storage: Storage) -> None:
        if reason := _violation(self.gpu.card, launch, kernel, storage):
            self._reject(launch, "CUDA_ERROR_INVALID_VALUE", reason)
        if launch.cooperative and (reason := _does_not_fit(self.gpu.card, launch, storage)):
            self._reject(launch, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", reason)

    def _reject(self, launch: Launch, code: str, reason: str) -> None:
        self.gpu.log.report("invalid-launch", launch.origin, reason, kernel=launch.title[:200])
        raise DeviceError(code, reason)


def _violation(card: Card, launch: Launch, kernel: ptx.Function, storage: Storage) -> str | None:
    threads = math.prod(launch.block)
    if min(*launch.grid, *launch.block) < 1:
        return (
            f"A launch needs at least one block and one thread, but the grid is {launch.grid} and "
            f"the block {launch.block}. Round the blocks up: (n + threads - 1) // threads."
        )
    if threads > (limit := min(kernel.max_threads or MAX_THREADS, MAX_THREADS)):
        return (
            f"A block of {launch.block} has {threads:,} threads, and the limit is {limit:,}. Use "
            "smaller blocks and more of them; the grid comes first in a launch, then the block."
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
    static = storage.bytes_of(Space.SHARED)
    shared = static + launch.shared_bytes
    opted = min(static + launch.shared_limit, card.shared_bytes_per_block)
    may_opt_in = static <= MAX_STATIC_SHARED_BYTES
    allowed = max(MAX_STATIC_SHARED_BYTES, opted if may_opt_in else 0)
    if launch.shared_bytes < 0 or shared > allowed:
        return (
            f"Each block asks for {shared:,} bytes of shared memory, and the limit is {allowed:,}. "
            "Use smaller tiles or a narrower type."
        )
    if (local := storage.bytes_of(Space.LOCAL) + storage.stack_bytes) > MAX_LOCAL_BYTES:
        return (
            f"Each thread needs {local:,} bytes of local memory; the limit is {MAX_LOCAL_BYTES:,}."
        )
    expected = sum(last.offset + last.size for last in kernel.parameter_layout()[-1:])
    if not expected <= len(launch.parameters) <= MAX_PARAMETER_BYTES:
        return f"The kernel takes {expected:,} bytes of arguments, not {len(launch.parameters):,}."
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
