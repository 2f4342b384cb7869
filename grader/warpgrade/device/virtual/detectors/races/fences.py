"""The order that fences and flags put between threads, which the race detector asks about."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from warpgrade.device.virtual.ir.steps import Step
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
    step: Step | None = None

    @classmethod
    def of(cls, context: WarpContext, lanes: int, reach: int = 0) -> "SyncPoint":
        warp, block, now = context.warp, context.block, context.run.machine.time
        times = block.barrier_time, warp.sync_time
        return cls(now, block.index, warp.first_thread, lanes, *times, reach, context.step)

    def follows(self, time: int, first_thread: int, lanes: int) -> bool:
        """Whether this point is ordered after what some lanes of its block did at `time`."""
        in_warp = first_thread == self.first_thread
        return time < self.barrier_time or (
            in_warp and (time < self.sync_time or lanes & self.lanes != 0)
        )

    def comes_after(self, point: "SyncPoint") -> bool:
        return point.time <= self.time and self.follows(point.time, point.first_thread, point.lanes)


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
            self.fence(context, not access.is_block_scoped)
            warp = context.warp
            horizon = machine.time if warp.mask == warp.lanes else warp.sync_time
            self._horizons[block, warp.first_thread // WARP].append((machine.time + 1, horizon))
        machine.time += 1
        lanes = sorted(lanes_of(mask), key=lambda lane: lane ^ machine.lane_flip)
        flags = {lane: start + machine.offsets[lane] for lane in lanes}
        seen: dict[int, int] = defaultdict(int)
        releases = access.kind >= AccessKind.ATOMIC and context.block.fenced
        for lane, flag in flags.items():
            if context.step.results:
                seen[self._released_at.get(flag, 0)] |= 1 << lane
            if releases:  # Lanes take turns, so each sees the earlier ones' updates.
                self._released_at[flag] = machine.time
        self._acquires[block] += (
            SyncPoint.of(context, some, at) for at, some in seen.items() if at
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
        return any(self._acquires_before(now, published))

    def unfenced_taker(self, time: int, thread: int, block: int, now: SyncPoint) -> Step | None:
        """The read of a flag that alone orders an access before `now`, if no fence follows it."""
        lane, across_grid = thread % WARP, block != now.block
        if not across_grid and now.follows(time, thread - lane, 1 << lane):
            return None
        published = self._published(time, thread, block, across_grid)
        for fence in reversed(self._fences[now.block]):
            if fence.time < published:
                break
            is_fence = fence.step and fence.step.is_fence and fence.reach >= across_grid
            if is_fence and now.comes_after(fence) and any(self._acquires_before(fence, published)):
                return None
        takers = [each.step for each in self._acquires_before(now, published)]
        if any(step and step.access and step.access.acquires for step in takers):
            return None
        return takers[0] if takers else None

    def _acquires_before(self, point: SyncPoint, published: float) -> Iterator[SyncPoint]:
        """Those that saw what was published at that time, the latest first."""
        for acquire in reversed(self._acquires[point.block]):
            if acquire.time < published:
                break
            if acquire.reach >= published and point.comes_after(acquire):
                yield acquire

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
        """The time at which an access was published, to its block or to the grid."""
        lane = thread % WARP
        own = self._first_release(
            block, time, across_grid, lambda fence: fence.follows(time, thread - lane, 1 << lane)
        )
        if own < math.inf or not across_grid:
            return own
        # Another thread of the block may have acquired it, and passed it on.
        in_block = self._published(time, thread, block, across_grid=False)
        return self._first_release(
            block, time, True, lambda fence: any(self._acquires_before(fence, in_block))
        )

    def _first_release(
        self, block: int, time: int, across_grid: bool, covers: Callable[[SyncPoint], bool]
    ) -> float:
        for fence in _points_since(self._fences[block], time + 1):
            if fence.reach >= across_grid and covers(fence):
                for release in _points_since(self._releases[block], fence.time):
                    if release.comes_after(fence):
                        return release.time
        return math.inf
