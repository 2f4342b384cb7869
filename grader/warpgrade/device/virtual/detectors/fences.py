"""The order that fences and flags put between threads, which the race detector asks about."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from warpgrade.device.virtual.machine.state import WARP, AccessKind, lanes_of
from warpgrade.device.virtual.runtime.run import Run, WarpContext


@dataclass(frozen=True, slots=True)
class SyncPoint:
    """Some lanes of a warp at one time, and when they last passed a barrier."""

    time: int
    block: int
    first_thread: int
    lanes: int
    barrier_time: int
    sync_time: int
    reach: int = 0
    """For a fence, 1 if its scope is the grid. For an acquire, when its flag was last written."""

    @classmethod
    def of(cls, context: WarpContext, lanes: int, reach: int = 0) -> "SyncPoint":
        warp, block, now = context.warp, context.block, context.run.machine.time
        return cls(
            now, block.index, warp.first_thread, lanes, block.barrier_time, warp.sync_time, reach
        )

    def follows(self, time: int, first_thread: int, lanes: int) -> bool:
        """Whether this point is ordered after what some lanes of its block did at `time`."""
        in_warp = first_thread == self.first_thread
        return time < self.barrier_time or (
            in_warp and (time < self.sync_time or lanes & self.lanes != 0)
        )


def _points_since(points: list[SyncPoint], time: int) -> Iterator[SyncPoint]:
    start = bisect.bisect_left(points, time, key=lambda point: point.time)
    return (points[index] for index in range(start, len(points)))


class Fences:
    """Tracks the fences and flags of one run.

    An access is *published* once a fence and then an atomic or volatile write come after it. A
    thread that reads a flag, atomically or as volatile, has *acquired* all that was published up to
    that flag's last write. Barriers carry both across a block. Counting all that was published by
    then, and not only through that flag, keeps each step cheap. It may miss a race, but does not
    invent one.
    """

    def __init__(self, run: Run) -> None:
        self._machine, self._workspace = run.machine, run.grid_workspace
        self._fences: dict[int, list[SyncPoint]] = defaultdict(list)
        self._releases: dict[int, list[SyncPoint]] = defaultdict(list)
        self._acquires: dict[int, list[SyncPoint]] = defaultdict(list)
        self._released_at: dict[int, int] = {}
        self._arrivals = itertools.count(1)
        self._horizons: dict[tuple[int, int], list[tuple[int, int]]] = defaultdict(list)
        """By block and warp: each release's time, and up to when it publishes the whole warp."""

    def fence(self, context: WarpContext, across_grid: int, *_: int) -> None:
        self._machine.time += 1
        context.block.fenced = 1
        point = SyncPoint.of(context, context.warp.mask, across_grid)
        self._fences[context.block.index].append(point)

    def strong_access(self, context: WarpContext, mask: int, start: int, *_: int) -> None:
        access, machine, block = context.step.access, self._machine, context.block.index
        assert access
        if access.releases:
            self.fence(context, 1)
            warp = context.warp
            horizon = machine.time if warp.mask == warp.lanes else warp.sync_time
            self._horizons[block, warp.first_thread // WARP].append((machine.time + 1, horizon))
        machine.time += 1
        flags = {lane: start + machine.offsets[lane] for lane in lanes_of(mask)}
        seen: dict[int, int] = defaultdict(int)
        releases = access.kind >= AccessKind.ATOMIC and context.block.fenced
        for lane, flag in flags.items():
            if context.step.results:
                seen[self._released_at.get(flag, 0)] |= 1 << lane
            if releases:  # Lanes take turns, so each sees the lower ones' updates.
                self._released_at[flag] = machine.time
        self._acquires[block] += (
            SyncPoint.of(context, lanes, at) for at, lanes in seen.items() if at
        )
        if releases:
            machine.released = 1
            self._releases[block].append(SyncPoint.of(context, mask))
            # Cooperative groups in C++ make the grid's barrier from a counter in this workspace.
            if start == self._workspace and next(self._arrivals) % machine.block_count == 0:
                context.run.order_everything()

    def orders(self, time: int, thread: int, block: int, now: SyncPoint) -> bool:
        """Whether an access at `time`, by `thread` of `block`, is ordered before `now`."""
        lane = thread % WARP
        if block == now.block and now.follows(time, thread - lane, 1 << lane):
            return True
        published = self._published(time, thread, block, across_grid=block != now.block)
        for acquire in reversed(self._acquires[now.block]):
            if acquire.time < published:
                break
            if acquire.reach >= published and now.follows(
                acquire.time, acquire.first_thread, acquire.lanes
            ):
                return True
        return False

    def tell_warp(self, context: WarpContext) -> None:
        """Tell compiled code what the whole warp has acquired, which saves a call for each lane."""
        warp, block = context.warp, context.block
        acquires = reversed(self._acquires[block.index])
        last = next((each for each in acquires if each.first_thread == warp.first_thread), None)
        if last is None or (warp.live & ~last.lanes and last.time >= warp.sync_time):
            return
        for other in range(block.warp_count):
            horizons = self._horizons[block.index, other]
            if seen := bisect.bisect(horizons, (last.reach, math.inf)):
                warp.acquired[other] = max(warp.acquired[other], horizons[seen - 1][1])

    def _published(self, time: int, thread: int, block: int, across_grid: bool) -> float:
        lane = thread % WARP
        for fence in _points_since(self._fences[block], time + 1):
            if fence.reach >= across_grid and fence.follows(time, thread - lane, 1 << lane):
                for release in _points_since(self._releases[block], fence.time):
                    if release.follows(fence.time, fence.first_thread, fence.lanes):
                        return release.time
        return math.inf
