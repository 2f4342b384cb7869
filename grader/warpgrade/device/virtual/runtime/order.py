"""Draws the order of a launch's blocks, warps and atomics, and finds the steps that can see it."""

import functools
import weakref

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import BasicBlock, Row, Step
from warpgrade.device.virtual.machine.state import WARP, AccessKind, Machine
from warpgrade.protocol.order import Exchange, Order

MAX_SHUFFLED_BLOCKS = 2**22
"""A larger grid runs in reverse, which needs no table."""
_MAX_EXCHANGES = 4

_exchanges: weakref.WeakKeyDictionary[Program, list[tuple[BasicBlock, Step]]]
_exchanges = weakref.WeakKeyDictionary()


def set_order(machine: Machine, order: Order | None, blocks: int) -> NDArray[np.uint32] | None:
    """Returns the blocks' indices in the order of starting, if they are shuffled. Keep it alive."""
    machine.order_key = machine.block_order = machine.lane_flip = 0
    machine.is_reversed = order is not None
    if order is None:
        return None
    if order.seed is None:
        machine.lane_flip = WARP - 1
        return None
    machine.order_key = int(np.random.PCG64(order.seed).random_raw()) | 1
    machine.lane_flip = machine.order_key % WARP  # It is odd, so that even neighbours swap.
    if not 2 < blocks <= MAX_SHUFFLED_BLOCKS:
        return None
    shuffled = _shuffled(order.seed, blocks)
    machine.block_order = shuffled.ctypes.data
    return shuffled


@functools.lru_cache(maxsize=8)
def _shuffled(seed: int, blocks: int) -> NDArray[np.uint32]:
    """The first block is never first, and the last never last: kernels assume that most often."""
    # Unlike `permutation`, the raw stream is the same in every version of NumPy.
    keys = np.random.PCG64(seed).random_raw(blocks)
    shuffled = np.argsort(keys, kind="stable").astype(np.uint32)
    if shuffled[0] == 0 or shuffled[-1] == blocks - 1:
        shuffled[[0, -1]] = shuffled[[-1, 0]]
    return shuffled


def exchanges_of(program: Program) -> tuple[Exchange, ...]:
    """The exchanges of the latest run, those most likely to decide an answer first."""
    if program not in _exchanges:
        _exchanges[program] = _ranked(program)
    ran = (
        Exchange(step.place, step.opcode.startswith(("atom", "red")))
        for block, step in _exchanges[program]
        if program.tallies[program.spans[block].start].executions
    )
    return tuple(dict.fromkeys(ran))[:_MAX_EXCHANGES]


def _ranked(program: Program) -> list[tuple[BasicBlock, Step]]:
    """Leaves out an update such as a sum whose old value is dropped, since those commute."""
    strong = [
        (block, step)
        for block in program.spans
        for step in block.steps
        if step.access and step.access.kind not in (AccessKind.READ, AccessKind.WRITE)
    ]
    if not strong:
        return []
    steps = [step for block in program.spans for step in block.steps]
    used: set[Row | None] = {block.condition for block in program.spans}
    used.update(row for step in steps for row in step.arguments)
    written = _rows_behind_writes(steps)

    def rank(step: Step) -> int | None:
        if not written.isdisjoint(step.results):
            return 0
        if not used.isdisjoint(step.results):
            return 1
        return 2 if ".exch" in step.opcode or ".cas" in step.opcode else None

    # Of two that reach a write, the earlier is more often a block's number, which is harmless.
    ranked = [(rank(step), block, step) for block, step in reversed(strong)]
    return [(block, step) for level in range(3) for at, block, step in ranked if at == level]


def _rows_behind_writes(steps: list[Step]) -> set[Row]:
    """The registers that arithmetic turns into the address or the value of a write."""
    behind = {
        row
        for step in steps
        if step.access and step.access.kind >= AccessKind.ATOMIC
        for row in step.arguments
    }
    size = 0
    while size < len(behind):
        size = len(behind)
        for step in reversed(steps):
            if not behind.isdisjoint(step.results):
                behind.update(step.arguments)
    return behind
