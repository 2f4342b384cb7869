"""Draws the order of a launch's blocks, warps and atomics."""

import functools

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.virtual.machine.state import WARP, Machine
from warpgrade.protocol.order import Order

MAX_SHUFFLED_BLOCKS = 2**22
"""A larger grid runs in reverse, which needs no table."""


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
