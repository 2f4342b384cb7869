"""Prepares for `machine.clock`: how long each basic block takes, and when its loads are used."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from warpgrade.device.virtual.compiler.ptxas import (
    issue_times,
    longest_chain,
    reads_far_memory,
    step_times,
)
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import BasicBlock, Row, Step
from warpgrade.device.virtual.machine.state import COPY_FLIGHT, WORK_PER_SECTOR, Timing
from warpgrade.model.cards import SECTOR_BYTES, Card
from warpgrade.model.demand import total
from warpgrade.model.kernel import INSTRUCTION_UNITS, instruction_cycles

_Pending = dict[Row, frozenset[Step]]
"""The loads that each register may still be waiting for."""
_NONE: frozenset[Step] = frozenset()
_MAX_STAGES = 255
_MAX_PENDING = 512
"""More loads than a thread has registers for. A basic block that they reach waits for them all."""


@dataclass(frozen=True)
class _Uses:
    """What one basic block does with some loads."""

    first: dict[Step, int]
    """The position of the first step that needs each. The branch comes after the last step."""
    pending: _Pending
    """Those that outlast it."""


def _only_moves(step: Step) -> bool:
    """Whether the assembler drops it, or makes it part of a load, so that it waits for nothing."""
    return not step.access and (step.cost.kind == "move" or step.opcode.startswith("ld."))


def _follow(block: BasicBlock, pending: _Pending, starting: Collection[Step]) -> _Uses:
    """Follow the loads that are `pending` at a block's start, and its own in `starting`."""
    earlier, pending = _NONE.union(*pending.values()), dict(pending)
    if sum(map(len, pending.values())) > _MAX_PENDING:
        return _Uses(dict.fromkeys(earlier, 0), {})
    first: dict[Step, int] = {}
    for position, step in enumerate(block.steps):
        loads = _NONE.union(*(pending.get(row, _NONE) for row in step.arguments))
        if not _only_moves(step):
            # A load in a loop cannot start again until its register has the last value.
            for load in loads | ({step} & earlier):
                first.setdefault(load, position)
            loads = frozenset([step]) if step in starting else _NONE
        pending.update(dict.fromkeys(step.results, loads))
    for load in pending.get(block.condition, _NONE) if block.condition else _NONE:
        first.setdefault(load, len(block.steps))
    left = {row: loads.difference(first) for row, loads in pending.items() if loads}
    return _Uses(first, {row: loads for row, loads in left.items() if loads})


def _merge(into: _Pending, more: _Pending) -> bool:
    """Return whether anything was added."""
    fresh = {row: loads for row, loads in more.items() if not loads <= into.get(row, _NONE)}
    into.update({row: loads | into.get(row, _NONE) for row, loads in fresh.items()})
    return bool(fresh)


def _later_uses(own: Mapping[BasicBlock, _Uses]) -> dict[BasicBlock, dict[Step, int]]:
    """For each basic block, where it first needs each load that was in flight at its start."""
    arriving: dict[BasicBlock, _Pending] = {block: {} for block in own}
    first: dict[BasicBlock, dict[Step, int]] = {block: {} for block in own}
    stale = set(own)
    while stale:
        for block in filter(stale.__contains__, own):
            stale.remove(block)
            passed = _follow(block, arriving[block], ()) if arriving[block] else _Uses({}, {})
            first[block] = passed.first
            _merge(passed.pending, own[block].pending)
            for after in block.successors:
                if after in own and _merge(arriving[after], passed.pending):
                    stale.add(after)
    return first


def _work(block: BasicBlock, card: Card) -> list[int]:
    """Each unit's time for a basic block, as the sectors that L2 could deliver meanwhile."""
    cycles = instruction_cycles(card, total(each.cost.demand for each in block.instructions))
    rate = card.l2_bytes_per_cycle / SECTOR_BYTES * WORK_PER_SECTOR
    return [min(round(cycles[unit] * rate), 2**32 - 1) for unit in INSTRUCTION_UNITS]


def _await(timing: Timing, uses: Iterable[tuple[int, int]]) -> None:
    """`uses` are flights, each with a time at which the basic block needs it."""
    for flight, time in sorted(uses, reverse=True):
        timing.awaited |= 1 << flight
        timing.first_uses[flight] = time


def time_program(program: Program, card: Card) -> None:
    """Fill in the program's timings, and what its instructions say of time."""
    loads = {
        block: {step for step in block.steps if reads_far_memory(step) and not step.is_async}
        for block in program.spans
    }
    own = {block: _follow(block, {}, loads[block]) for block in program.spans}
    outlasting = (loads[block] - uses.first.keys() for block, uses in own.items())
    # A basic block's loads share a flight. Blocks that share one only wait for longer.
    flights = {
        load: 1 + number % (COPY_FLIGHT - 1)
        for number, together in enumerate(filter(None, outlasting))
        for load in together
    }
    for number, (block, later) in enumerate(_later_uses(own).items()):
        span, timing = program.spans[block], program.timings[number]
        chain, head = longest_chain(block, flights), program.instructions[span.start]
        starts = step_times(block, chain)
        issued = issue_times(block, chain, starts)
        head.timing, head.cycles, timing.load_stages = number, chain.cycles, chain.stages
        gaps = (starts[use] - issued[load] for load, use in own[block].first.items())
        timing.slack, timing.work[:] = min(gaps, default=0), _work(block, card)
        _await(timing, ((flights[load], starts[use]) for load, use in later.items()))
        for index in span:
            if (step := program.steps[index]) in issued:
                instruction = program.instructions[index]
                instruction.cycles = chain.cycles - issued[step]
                instruction.flight = COPY_FLIGHT if step.is_async else flights.get(step, 0)
                instruction.stages_before = min(chain.addresses.get(step, (0, 0))[1], _MAX_STAGES)
                instruction.bypasses_l1 = step.bypasses_l1
