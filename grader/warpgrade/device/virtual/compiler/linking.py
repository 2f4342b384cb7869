"""Turns lowered basic blocks into the machine's array of instructions."""

import ctypes
from collections.abc import Iterator, Sequence

from warpgrade.device.ptx.syntax import Register
from warpgrade.device.virtual.compiler import dataflow
from warpgrade.device.virtual.compiler.layout import assign_rows
from warpgrade.device.virtual.compiler.lowering import Lowered
from warpgrade.device.virtual.compiler.ptxas import longest_chain, uniform_atomics
from warpgrade.device.virtual.detectors.base import Detector
from warpgrade.device.virtual.detectors.races import MAX_SITES, SITE_SHIFT
from warpgrade.device.virtual.detectors.uninitialized import propagate
from warpgrade.device.virtual.ir.builder import run_action
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import BasicBlock, Step, TaintRule, Unsupported
from warpgrade.device.virtual.jit.units import library
from warpgrade.device.virtual.machine import scheduling
from warpgrade.device.virtual.machine.state import AccessKind, Instruction, Tally
from warpgrade.findings import Place

MAX_STEPS = 500_000


def link(lowered: Lowered, detectors: Sequence[Detector]) -> Program:
    blocks = lowered.blocks
    dataflow.fold_copies(blocks)
    dataflow.drop_repeated_index_checks(blocks)
    dataflow.mark_polling(blocks, lowered.loops)
    rows, warp_bytes = assign_rows(blocks)
    steps: list[Step] = []
    spans: dict[BasicBlock, range] = {}
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        start = len(steps)
        steps += _block_steps(block, following, detectors)
        spans[block] = range(start, len(steps))
    if len(steps) > MAX_STEPS:
        raise Unsupported(f"a kernel of more than {MAX_STEPS:,} instructions")
    accesses = [step.access for step in steps if step.access]
    program = Program(
        blocks,
        lowered.loops,
        lowered.storage,
        rows,
        warp_bytes,
        steps,
        instructions=(Instruction * len(steps))(),
        tallies=(Tally * len(steps))(),
        spans=spans,
        entry=spans[lowered.entry].start,
        written_pointers=dataflow.written_pointers(blocks),
        narrow_shared=any(a.width < 4 and a.space in ("", "shared") for a in accesses),
    )
    _encode_steps(program)
    _encode_accesses(program)
    return program


def _block_steps(
    block: BasicBlock, following: BasicBlock | None, detectors: Sequence[Detector]
) -> Iterator[Step]:
    """A block's steps with the detectors' checks, between a step to enter and one to leave it."""
    yield Step(scheduling.enter_block, immediate=max(len(block.instructions), 1), place=block.place)
    for step in block.steps:
        for detector in detectors:
            yield from detector.steps_before(step)
        yield step
    if block.condition:
        yield Step(
            scheduling.branch, [], [block.condition], rule=TaintRule.ADDRESS, place=block.place
        )
    elif not block.successors:
        yield Step(scheduling.exit_lanes, place=block.place)
    elif block.successors[0] is not following:
        yield Step(scheduling.jump, place=block.place)


def _encode_steps(program: Program) -> None:
    """Fill in each instruction's handlers and operands, and each basic block's time and targets."""
    units = library()
    for step in program.steps:
        units.load(step.handler)
    tainted = units.address(propagate)
    for index, step in enumerate(program.steps):
        instruction, plain = program.instructions[index], units.address(step.handler)
        touches_rows = step.handler is not run_action and (step.results or step.arguments)
        instruction.handlers[:] = plain, tainted if touches_rows else plain
        instruction.tally = ctypes.pointer(program.tallies[index])
        instruction.index, instruction.immediate = index, step.immediate
        if touches_rows:
            rows = [program.rows[row] for row in (*step.results, *step.arguments)]
            instruction.operands[: len(rows)] = rows
            instruction.results, instruction.arguments = len(step.results), len(step.arguments)
            instruction.taint_rule = step.rule
    for block, span in program.spans.items():
        head, last = program.instructions[span.start], program.instructions[span[-1]]
        head.cycles, head.load_stages = longest_chain(block)
        for slot, successor in enumerate(block.successors):
            # A successor is missing only for a return to an unreachable call, which is never taken.
            last.targets[slot] = program.spans.get(successor, span).start


def _encode_accesses(program: Program) -> None:
    """Fill in what the counters and the race detector need to know of each memory access."""
    aggregated = uniform_atomics(program.blocks)
    may_race = dataflow.blocks_that_may_race(program.blocks)
    read = {row for step in program.steps for row in step.arguments if isinstance(row, Register)}
    site_numbers: dict[tuple[Place | None, str], int] = {}
    for block, span in program.spans.items():
        for index in span:
            step = program.steps[index]
            if not (access := step.access):
                continue
            key = step.place, step.indexing.name if step.indexing else ""
            if key not in site_numbers and len(program.sites) < MAX_SITES:
                site_numbers[key] = len(program.sites)
                program.sites.append(step)
            site, instruction = site_numbers.get(key, MAX_SITES - 1), program.instructions[index]
            instruction.record_bits = site << SITE_SHIFT | access.kind
            instruction.may_race_in_shared = block in may_race
            instruction.acquires = access.kind in (AccessKind.POLL, AccessKind.VOLATILE_READ) or (
                access.kind == AccessKind.ATOMIC and not read.isdisjoint(step.results)
            )
            instruction.element_bytes, instruction.width = access.element_bytes, access.width
            instruction.releases, instruction.counted = access.releases, access.counted
            instruction.aggregates = step in aggregated
