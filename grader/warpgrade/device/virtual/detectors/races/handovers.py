"""Recognises locks, flags and tickets in a kernel's code."""

import functools
from collections.abc import Sequence, Set

from warpgrade.device.virtual.ir.paths import Paths
from warpgrade.device.virtual.ir.steps import Constant, Row, Step
from warpgrade.device.virtual.machine.state import AccessKind


def is_adequate_fence(step: Step, across_grid: bool) -> bool:
    if step.access:
        return step.access.releases and not (across_grid and step.access.is_block_scoped)
    return step.is_fence and step.immediate >= across_grid


class Handovers:
    def __init__(self, paths: Paths) -> None:
        self.paths = paths
        self.is_tested = functools.cache(self._is_tested)
        self.takes_lock = functools.cache(self._takes_lock)

    def _is_tested(self, step: Step) -> bool:
        """Whether it reads a flag or a ticket, to branch on it or to tell the rest of its block."""
        if not (step.access and AccessKind.READ < step.access.kind <= AccessKind.ATOMIC):
            return False
        uses, values = self.paths.uses(step), self.paths.values_from(step)
        return any(
            self.paths.is_branch(use) or use.mixes_lanes or _shares(use, values) for use in uses
        )

    def _takes_lock(self, step: Step) -> bool:
        """Whether it swaps in a constant, in a loop that tests or shares what it got back."""
        if step.update not in ("cas", "exch") or not isinstance(step.arguments[1], Constant):
            return False
        if step.arguments[-1] == (step.arguments[1] if step.update == "cas" else Constant(0)):
            return False  # It only reads a flag, or clears one.
        loop, values = set(self.paths.loop_around(step)), self.paths.values_from(step)
        uses = loop.intersection(self.paths.uses(step))
        return any(self.paths.is_branch(use) or _shares(use, values) for use in uses)

    def sets_flag(self, step: Step) -> bool:
        kind = step.access.kind if step.access else None
        return kind in (AccessKind.ATOMIC, AccessKind.VOLATILE_WRITE) and not self.takes_lock(step)

    def releases_lock(self, step: Step) -> bool:
        swaps = self.sets_flag(step) and step.update in ("", "cas", "exch")
        return swaps and isinstance(step.arguments[-1], Constant)

    def lock_held_at(
        self, accesses: Sequence[Step], unfenced_for_grid: bool | None = None
    ) -> Step | None:
        """The step that takes a lock which is still held at these accesses.

        With `unfenced_for_grid`, follow only paths with no fence for the grid, or for the block.
        """

        def ends(step: Step) -> bool:
            scope = unfenced_for_grid
            is_fence = scope is not None and step.is_fence and is_adequate_fence(step, scope)
            return is_fence or self.takes_lock(step) or self.releases_lock(step)

        return next(filter(self.takes_lock, self.paths.before(accesses, ends)), None)

    def spins(self, read: Step) -> bool:
        """Whether a read is all that a loop does with memory, and the same each time round."""
        loop = self.paths.loop_around(read)
        is_alone = [step for step in loop if step.access and step.access.counted] == [read]
        uses = set(self.paths.uses(read))
        branches = [step for step in loop if self.paths.is_branch(step)]
        return is_alone and bool(branches) and uses.issuperset(branches)


def _shares(step: Step, values: Set[Row]) -> bool:
    """Whether it may store one of the values in shared memory."""
    access = step.access
    if not access or access.kind < AccessKind.WRITE or values.isdisjoint(step.arguments[1:]):
        return False
    return access.space == "shared" or (not access.space and access.may_be_shared)
