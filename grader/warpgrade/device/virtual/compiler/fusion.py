"""Joins the short chains of steps that make an address, so that a checked build dispatches fewer.

Only a few chains are joined, since each is one more handler to compile and cache.
"""

import functools
from collections import Counter

from warpgrade.device.virtual.instructions.table import compiled_formula, lane_type
from warpgrade.device.virtual.ir.steps import BasicBlock, Row, Step
from warpgrade.device.virtual.jit.units import Unit
from warpgrade.device.virtual.jit.values import Value
from warpgrade.device.virtual.machine.frame import Frame, handler

Chain = tuple[str, ...]
"""Opcodes, each of whose results is an operand of the next. All but the first commute."""

CHAINS: tuple[Chain, ...] = (
    ("shr.s64", "and.b64", "add.s64"),  # Numba wraps a negative index around.
    ("and.b64", "add.s64"),
    ("shl.b64", "add.s64"),
    ("mul.wide.s32", "add.s64"),
    ("mul.lo.s64", "add.s64"),
    ("add.s64", "add.s64"),
)
_SUM = "ptx.add.s64"
_LINKS = {f"ptx.{text}" for chain in CHAINS for text in chain[:-1]}


@functools.cache
def chain_handler(chain: Chain) -> Unit:
    """Its operands are the result, the first opcode's two, and one for each of the others."""
    first, *others = (compiled_formula(text)[0] for text in chain)

    def body(frame: Frame) -> None:
        kinds = [lane_type(name) for name in first.arguments]
        value = first.compute(frame.read(1, kinds[0]), frame.read(2, kinds[1]))
        for operand, formula in enumerate(others, start=3):
            kind = lane_type(formula.arguments[0])
            assert isinstance(value, Value)
            value = formula.compute(value.to(kind), frame.read(operand, kind))
        assert isinstance(value, Value)
        frame.write(0, value, frame.warp.mask)

    return handler(f"ptx.{'+'.join(chain)}", body)


def fuse_chains(blocks: list[BasicBlock]) -> None:
    steps = [step for block in blocks for step in block.steps]
    mentions = Counter(row for step in steps for row in (*step.results, *step.arguments))
    for block in blocks:
        # By their results, the steps that could be put off. Each result is used just once.
        makers: dict[Row, Step] = {}
        inputs: set[Row] = set()
        dropped: set[Step] = set()
        for step in block.steps:
            chains = CHAINS if step.handler.name == _SUM else ()
            matches = ((chain, found) for chain in chains if (found := _match(chain, step, makers)))
            if match := next(matches, None):
                chain, (step.arguments, joined) = match
                step.handler = chain_handler(chain)
                dropped.update(joined)
            if not inputs.isdisjoint(step.results):
                makers, inputs = {}, set()
            if step.handler.name in _LINKS and mentions[step.results[0]] == 2:
                makers[step.results[0]] = step
                inputs.update(step.arguments)
        block.steps = [step for step in block.steps if step not in dropped]


def _match(
    chain: Chain, last: Step, makers: dict[Row, Step]
) -> tuple[list[Row], list[Step]] | None:
    """The chain's arguments, and its steps before `last`, if `last` ends such a chain."""
    if last.handler.name != f"ptx.{chain[-1]}":
        return None
    if len(chain) == 1:
        return list(last.arguments), []
    for passed, other in (last.arguments, last.arguments[::-1]):
        if passed in makers and (found := _match(chain[:-1], makers[passed], makers)):
            return [*found[0], other], [*found[1], makers[passed]]
    return None
