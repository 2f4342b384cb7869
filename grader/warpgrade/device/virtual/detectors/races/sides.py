"""A race and its two sides, as the code that words a repair sees them."""

from collections.abc import Sequence
from dataclasses import dataclass

from warpgrade.device.virtual.detectors.races.handovers import Handovers
from warpgrade.device.virtual.detectors.races.records import AccessRecord
from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine.state import WARP, AccessKind
from warpgrade.device.virtual.runtime.run import WarpContext
from warpgrade.languages.schema import Words


def line_of(step: Step) -> int:
    return step.place.line if step.place else 0


@dataclass(frozen=True)
class Side:
    """One of the two accesses of a race."""

    record: AccessRecord
    steps: Sequence[Step]
    """All that share its site."""

    @property
    def kind(self) -> AccessKind:
        return self.record.kind

    @property
    def line(self) -> int:
        """0 in code that is not the student's."""
        return line_of(self.steps[0])

    @property
    def is_copy(self) -> bool:
        """Whether it is the write that an asynchronous copy makes."""
        return self.kind == AccessKind.WRITE and self.steps[0].opcode.startswith("cp.async")


@dataclass(frozen=True)
class Race:
    context: WarpContext
    """Stopped at the later access."""
    earlier: Side
    later: Side
    address: int
    cell: int
    """The host address of the race cell."""
    same_block: bool
    handovers: Handovers

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.earlier, self.later

    @property
    def is_shared(self) -> bool:
        return self.address < 2**32

    @property
    def same_warp(self) -> bool:
        warps = {side.record.thread // WARP for side in self.sides}
        return self.same_block and len(warps) == 1

    @property
    def words(self) -> Words:
        return self.context.run.words

    @property
    def barrier(self) -> str:
        if self.same_warp and self.context.run.layout.threads <= WARP:
            return f"{self.words.warp_barrier} or {self.words.barrier}"
        return self.words.barrier
