"""Finds the atomics and volatile reads through which threads can see the order that they run in."""

import weakref
from collections import defaultdict

from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import BasicBlock, Row, Step
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.protocol.order import Exchange, ExchangeKind

_MAX_EXCHANGES = 4

_ranked: weakref.WeakKeyDictionary[Program, list[tuple[BasicBlock, Exchange]]]
_ranked = weakref.WeakKeyDictionary()


def strong_accesses(blocks: list[BasicBlock]) -> dict[Step, bool]:
    """Each atomic or volatile access, and whether anything uses what it reads."""
    steps = [step for block in blocks for step in block.steps]
    plain = (AccessKind.READ, AccessKind.WRITE)
    if not (strong := [step for step in steps if step.access and step.access.kind not in plain]):
        return {}
    used: set[Row | None] = {block.condition for block in blocks}
    used.update(row for step in steps for row in step.arguments)
    return {step: not used.isdisjoint(step.results) for step in strong}


def exchanges_of(program: Program) -> tuple[Exchange, ...]:
    """The exchanges of the latest run, those most likely to decide an answer first."""
    if (ranked := _ranked.get(program)) is None:
        ranked = _ranked[program] = _rank(program.blocks)
    if not ranked:
        return ()
    ran = (
        exchange
        for block, exchange in ranked
        if program.tallies[program.spans[block].start].executions
    )
    return tuple(dict.fromkeys(ran))[:_MAX_EXCHANGES]


def _rank(blocks: list[BasicBlock]) -> list[tuple[BasicBlock, Exchange]]:
    """Leaves out an update such as a sum whose old value is dropped, since those commute."""
    is_used = strong_accesses(blocks)
    found = [
        (block, step)
        for block in blocks
        for step in block.steps
        if step in is_used and (is_used[step] or step.update in ("exch", "cas"))
    ]
    written = _rows_behind_writes(blocks) if found else set()
    # Of two that reach a write, the earlier is more often a block's number, which is harmless.
    found.reverse()
    found.sort(key=lambda it: (written.isdisjoint(it[1].results), not is_used[it[1]]))
    return [(block, Exchange(step.place, _kind(step, is_used[step]))) for block, step in found]


def _kind(step: Step, is_used: bool) -> ExchangeKind:
    if not step.update:
        return "volatile"
    return "atomic" if is_used else "overwrite"


def _rows_behind_writes(blocks: list[BasicBlock]) -> set[Row]:
    """The registers that go into the address or the value of a write."""
    inputs: dict[Row, list[Row]] = defaultdict(list)
    written: list[Row] = []
    for step in (step for block in blocks for step in block.steps):
        for result in step.results:
            inputs[result] += step.arguments
        if step.access and step.access.kind >= AccessKind.ATOMIC:
            written += step.arguments
    return reachable(written, inputs)
