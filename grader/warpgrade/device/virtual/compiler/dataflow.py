"""Analyses of a kernel before it runs: they remove needless work, and find polling loops."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from warpgrade.device.ptx.syntax import Register
from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.roots import address_roots
from warpgrade.device.virtual.ir.steps import (
    BasicBlock,
    Constant,
    Loop,
    Row,
    Step,
    TaintRule,
)
from warpgrade.device.virtual.machine.scheduling import poll
from warpgrade.device.virtual.machine.state import AccessKind


def _steps(blocks: Iterable[BasicBlock]) -> Iterator[Step]:
    return (step for block in blocks for step in block.steps)


def _may_write(step: Step, space: str) -> bool:
    access = step.access
    if access is None or access.kind < AccessKind.ATOMIC:
        return False
    return access.space == space or (
        not access.space and (space != "shared" or access.may_be_shared)
    )


def fold_copies(blocks: list[BasicBlock]) -> None:
    """Replace each register that only ever holds one constant, argument or special register."""
    writes = Counter(result for step in _steps(blocks) for result in step.results)
    fixed: dict[Row, Row] = {}
    for block in blocks:
        kept = []
        for step in block.steps:
            source = fixed.get(step.arguments[0], step.arguments[0]) if step.is_copy else None
            if source and not isinstance(source, Register) and writes[step.results[0]] == 1:
                fixed[step.results[0]] = source
            else:
                kept.append(step)
        block.steps = kept
    for block in blocks:
        block.condition = block.condition and fixed.get(block.condition, block.condition)
        for step in block.steps:
            step.arguments = [fixed.get(row, row) for row in step.arguments]
            if step.indexing:
                step.indexing.extents = [fixed.get(row, row) for row in step.indexing.extents]


def drop_repeated_index_checks(blocks: list[BasicBlock]) -> None:
    """Drop index checks that cannot fail, or that repeat an earlier one as in an unrolled loop."""
    for block in blocks:
        checked: set[tuple[Row, Row]] = set()
        kept = []
        for step in block.steps:
            if step.rule == TaintRule.INDICES:
                axes = set(zip(step.arguments[::2], step.arguments[1::2], strict=True))
                if all(axis in checked or _always_within(*axis) for axis in axes):
                    continue
                checked |= axes
            elif checked:
                checked = {axis for axis in checked if not any(r in axis for r in step.results)}
            kept.append(step)
        block.steps = kept


def _always_within(index: Row, extent: Row) -> bool:
    return isinstance(index, Constant) and isinstance(extent, Constant) and index.bits < extent.bits


def _loads_behind(rows: Iterable[Row], blocks: Sequence[BasicBlock]) -> set[Step]:
    """Trace values back through arithmetic to loads, ignoring the order of the steps."""
    inputs: dict[Row, list[Row]] = defaultdict(list)
    for step in _steps(blocks):
        for result in () if step.access else step.results:
            inputs[result] += step.arguments
    behind = reachable(rows, inputs)
    return {step for step in _steps(blocks) if step.access and not behind.isdisjoint(step.results)}


def _loads_reaching(rows: Iterable[Row], blocks: Sequence[BasicBlock]) -> set[Step]:
    """The loads behind these values, also by way of shared memory."""
    loads = _loads_behind(rows, blocks)
    if any(step.access and step.access.space == "shared" for step in loads):
        stores = (step for step in _steps(blocks) if _may_write(step, "shared"))
        loads |= _loads_behind((row for step in stores for row in step.arguments[1:]), blocks)
    return loads


def _mark_as_poll(step: Step) -> None:
    if step.access and step.access.kind < AccessKind.POLL:
        step.access = dataclasses.replace(step.access, kind=AccessKind.POLL)


def mark_polling(blocks: list[BasicBlock], loops: list[Loop]) -> None:
    """Find the loads that are meant to see other threads' writes, and the loops that wait on them.

    These are volatile or atomic reads that decide whether a loop ends, and the plain read that
    gives a compare-and-swap its first guess.
    """
    accesses = [step for step in _steps(blocks) if step.access]
    strong = {
        s for s in accesses if s.access and AccessKind.READ < s.access.kind <= AccessKind.ATOMIC
    }
    if not strong:
        return
    polled_at = set()
    for loop in loops:
        inside = set(loop.blocks)
        exits = [b.condition for b in loop.blocks if b.condition and set(b.successors) - inside]
        # A lock may be taken in a branch of the loop, which then sets the flag that ends it.
        conditions = [block.condition for block in loop.blocks if block.condition]
        if _loads_reaching(conditions, loop.blocks) & strong:
            loop.blocks[0].steps.insert(0, Step(poll, place=loop.blocks[0].place))
        polled_at |= {(s.opcode, s.place) for s in _loads_behind(exits, loop.blocks) & strong}
    for step in strong:
        if (step.opcode, step.place) in polled_at:  # The compiler may have peeled an iteration.
            _mark_as_poll(step)
    guesses = [step.arguments[1] for step in accesses if ".cas" in step.opcode]
    for step in _loads_behind(guesses, blocks):
        _mark_as_poll(step)


def copying_loads(blocks: list[BasicBlock]) -> set[Step]:
    """The loads whose results are stored and have no other use, as in the copy of a struct."""
    used: set[Row | None] = {block.condition for block in blocks}
    for step in _steps(blocks):
        is_store = step.access and step.access.kind > AccessKind.ATOMIC
        used.update(step.arguments[:1] if is_store else step.arguments)
    return {s for s in _steps(blocks) if s.access and s.results and used.isdisjoint(s.results)}


def stores_of_inputs(blocks: list[BasicBlock]) -> set[Step]:
    """The stores whose values may be computed from global memory, also by way of shared memory."""
    outputs: dict[Row | str, list[Row | str]] = defaultdict(list)
    for step in _steps(blocks):
        if not step.access:
            for row in step.arguments:
                outputs[row] += step.results
        elif step.results:
            outputs[step.access.space] += step.results
        elif step.access.space == "shared":
            for row in step.arguments[1:]:
                outputs[row].append("shared")
    loaded = reachable(["global"], outputs)
    return {s for s in _steps(blocks) if s.access and not loaded.isdisjoint(s.arguments[1:])}


def written_pointers(blocks: list[BasicBlock]) -> set[frozenset[Row]]:
    """For each write to global memory, the arguments and constants that its address comes from."""
    return {roots for step, roots in address_roots(blocks).items() if _may_write(step, "global")}


def blocks_that_may_race(blocks: list[BasicBlock]) -> set[BasicBlock]:
    """The basic blocks that may run between the same two barriers as a write to shared memory.

    A shared read anywhere else cannot race, and that is where a tiled kernel spends its time.
    """
    onward = {block: block.successors for block in blocks if not block.ends_at_barrier}
    backward: dict[BasicBlock, list[BasicBlock]] = defaultdict(list)
    for block, successors in onward.items():
        for after in successors:
            backward[after].append(block)
    # To the race detector, an asynchronous copy writes again when it is waited for.
    writers = [
        block
        for block in blocks
        if any(_may_write(step, "shared") or step.waits_for_copies for step in block.steps)
    ]
    return reachable(reachable(writers, backward), onward)
