"""How long one warp, with the card to itself, takes over a basic block."""

from warpgrade.device.virtual.detectors.shadows.cells import Kind
from warpgrade.device.virtual.profile.sequences import sequence_of
from warpgrade.device.virtual.program.steps import BasicBlock, Row
from warpgrade.model.memory import SHARED_CYCLES

_BRANCH_CYCLES, _BARRIER_CYCLES = 8, 30
_ISSUE_CYCLES = 2
"""Most pipes of a scheduler have 16 lanes."""


def longest_chain(block: BasicBlock) -> tuple[int, int]:
    """Cycles along its longest chain of dependent steps, and the global loads along one.

    Loads that do not depend on one another are in flight together, and make one stage. One that
    follows a store might read what was stored, so it cannot start before it.
    """
    ready: dict[Row, tuple[float, int]] = {}
    longest, stages, stored_at = 0.0, 0, 0
    for step in block.steps:
        inputs = [ready.get(row, (0, 0)) for row in step.arguments]
        cycles = max((cycles for cycles, _ in inputs), default=0)
        loads = max((loads for _, loads in inputs), default=0)
        if step.access is None or not step.access.counted or step.access.space == "const":
            cycles += sequence_of(step.opcode).cycles
        elif step.access.space == "shared":
            cycles += SHARED_CYCLES
        elif step.access.kind <= Kind.ATOMIC:
            loads = max(loads, 0 if ".nc" in step.opcode else stored_at) + 1
        elif step.access.space != "local":
            stored_at = max(stored_at, loads)
        ready.update(dict.fromkeys(step.results, (cycles, loads)))
        if step.access is None or step.access.kind != Kind.ATOMIC:  # Its result is seldom awaited.
            longest, stages = max(longest, cycles), max(stages, loads)
    issued = sum(sequence_of(opcode).demand["issue"] for opcode, _ in block.instructions)
    ending = _BARRIER_CYCLES if block.ends_at_barrier else _BRANCH_CYCLES * bool(block.condition)
    return round(max(longest, issued * _ISSUE_CYCLES)) + ending, stages
