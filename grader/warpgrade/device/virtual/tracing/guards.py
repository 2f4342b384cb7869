"""Finds the branch that most likely kept a thread from a store."""

from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import BasicBlock
from warpgrade.device.virtual.tracing.probe import is_write
from warpgrade.findings import Place

_MAX_BLOCKS = 1000
"""The search takes time in the square of a kernel's basic blocks."""


def split_branches(program: Program) -> frozenset[int]:
    """The numbers of the branches at which a warp diverged in the latest run."""
    return frozenset(index for index, tally in enumerate(program.tallies) if tally.divergences)


def guard_of(program: Program, store: int, split: frozenset[int]) -> Place | None:
    """The nearest branch that can lead past the store, preferring one that split a warp."""
    if len(program.blocks) > _MAX_BLOCKS:
        return None
    place = program.steps[store].place
    # Unrolling makes several stores of one.
    storing = {b for b in program.blocks if any(is_write(s) and s.place == place for s in b.steps)}

    def leads_past(branch: BasicBlock) -> bool:
        onward = {block: block.successors for block in program.blocks if block is not branch}
        sides = [reachable([after], onward) for after in branch.successors]
        skipping = [side for side in sides if side.isdisjoint(storing)]
        return len(skipping) == 1 and any(not block.successors for block in skipping[0])

    branches = {program.spans[it][-1]: it for it in program.blocks if it.condition and it.place}
    ranked = sorted(branches, key=lambda index: (index not in split, index > store, -index))
    return next((branches[index].place for index in ranked if leads_past(branches[index])), None)
