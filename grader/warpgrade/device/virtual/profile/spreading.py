"""The same work over more threads: a larger grid, larger blocks, or more blocks on each SM."""

import dataclasses
from collections.abc import Iterator

from warpgrade.device.virtual.profile.remedies import Remedy, lane_bound
from warpgrade.device.virtual.profile.work import Work
from warpgrade.model.cards import WARP
from warpgrade.model.demand import Demand, times, total
from warpgrade.model.kernel import Grid, limiter
from warpgrade.protocol.ledger import Waste

_USUAL_BLOCK = 256
_SMALL_BLOCK = 128


def too_few_threads(work: Work) -> Iterator[Remedy]:
    card, grid, origin = work.card, work.grid, work.run.launch.origin
    if origin is None or not any(part.place for part in work.parts):
        return
    threads, room = grid.blocks * grid.threads, card.sms * card.threads_per_sm
    resident = grid.resident_blocks * grid.threads
    if 2 * threads <= room and (rounds := _rounds(work)) >= 2:
        waste = Waste("too-few-threads", origin, threads, room, "grid")
        yield _regridded(work, waste, min(threads * rounds, room))
    elif grid.threads < _SMALL_BLOCK:
        waste = Waste("too-few-threads", origin, grid.threads, _USUAL_BLOCK, "block")
        yield _regridded(work, waste, threads)
    elif 2 * resident <= card.threads_per_sm and limiter(card, grid, work.demand) == "latency":
        waste = Waste("too-few-threads", origin, resident, card.threads_per_sm, "occupancy")
        fitting = card.resident_blocks(grid.threads, shared_bytes=0)
        yield Remedy(waste, {}, dataclasses.replace(grid, resident_blocks=fitting))


def _rounds(work: Work) -> int:
    """How many threads could share one thread's work. A loop over barriers alone is a tree."""
    parts = [part for part in work.accessing if part.traffic.space == "global"]
    blocks = [part.block for part in parts] if work.grid.has_barriers else work.heads
    most = max((work.heads[block].executions for block in blocks), default=0)
    return int(most // (work.grid.blocks * work.grid.warps))


def _regridded(work: Work, waste: Waste, threads: int) -> Remedy:
    old, size = work.grid, min(_USUAL_BLOCK, threads)
    resident = work.card.resident_blocks(size, 0, work.resources.registers)
    new = Grid(-(-threads // size), size, resident, old.has_barriers)
    idle = max(1 - (old.threads / old.warps) / min(size, WARP), 0)
    latency: Demand = {"latency": work.demand.get("latency", 0) * (1 - old.threads / size)}
    packed = [times(lane_bound(part), idle) for part in work.parts]
    # Neighbouring threads would share the requests that lone threads now make each for itself.
    for part in work.accessing:
        if part.traffic.space == "global":
            moved = part.demand["l2"] - part.traffic.dram_sectors
            packed.append({"l1": part.demand["l1"] * idle, "l2": moved * idle})
    return Remedy(waste, total([latency, *packed]), new)
