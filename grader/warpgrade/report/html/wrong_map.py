"""Where an output is wrong, as a grid of cells that each stand for one value or a patch of them."""

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from warpgrade.result import Mismatch

MAX_CELLS_A_SIDE = 48
CELLS_A_ROW_1D = 32
MAX_ROWS_1D = 16

_STATES = ("right", "unwritten", "wrong")
"""From best to worst. A cell shows the worst state among its values, so no fault is hidden."""


@dataclass(frozen=True)
class CellRun:
    """Neighbouring cells of one row that are in the same state."""

    row: int
    column: int
    length: int
    state: str


@dataclass(frozen=True)
class WrongMap:
    name: str
    shape: tuple[int, ...]
    rows: int
    columns: int
    patch: tuple[int, int]
    """How many rows and columns of values one cell stands for."""
    runs: tuple[CellRun, ...]
    first: tuple[int, int]
    """The row and column of the cell that holds the first wrong value."""
    first_index: tuple[int, ...]
    right: int
    wrong: int
    unwritten: int


def wrong_map(mismatch: "Mismatch") -> WrongMap | None:
    """Map an output. A vector wraps like text, and an array's last axis gives the columns."""
    shape = mismatch.wrong.shape
    if mismatch.wrong.size < 2:
        return None
    states = mismatch.wrong.astype(np.int8) * 2 - mismatch.never_written
    position = int(np.ravel_multi_index(mismatch.index, shape))
    if len(shape) == 1:
        patch = (1, _step(states.size, CELLS_A_ROW_1D * MAX_ROWS_1D))
        cells = _max_pool(states[None], patch)[0].tolist()
        grid = [cells[at : at + CELLS_A_ROW_1D] for at in range(0, len(cells), CELLS_A_ROW_1D)]
        first = divmod(position // patch[1], CELLS_A_ROW_1D)
    else:
        states = states.reshape(-1, shape[-1])
        patch = (_step(len(states), MAX_CELLS_A_SIDE), _step(shape[-1], MAX_CELLS_A_SIDE))
        grid = _max_pool(states, patch).tolist()
        first = (position // shape[-1] // patch[0], position % shape[-1] // patch[1])
    return WrongMap(
        mismatch.name,
        shape,
        rows=len(grid),
        columns=len(grid[0]),
        patch=patch,
        runs=_cell_runs(grid),
        first=first,
        first_index=mismatch.index,
        right=states.size - mismatch.count,
        wrong=mismatch.count - mismatch.unwritten,
        unwritten=mismatch.unwritten,
    )


def _step(length: int, most_cells: int) -> int:
    """Values per cell: a power of two, so that warps, blocks and tiles end between cells."""
    return 1 << (math.ceil(length / most_cells) - 1).bit_length()


def _max_pool(states: NDArray[np.int8], patch: tuple[int, int]) -> NDArray[np.int8]:
    for axis, step in enumerate(patch):
        states = np.maximum.reduceat(states, np.arange(0, states.shape[axis], step), axis)
    return states


def _cell_runs(grid: list[list[int]]) -> tuple[CellRun, ...]:
    runs = []
    for row, cells in enumerate(grid):
        column = 0
        for state, group in itertools.groupby(cells):
            length = len(list(group))
            runs.append(CellRun(row, column, length, _STATES[state]))
            column += length
    return tuple(runs)
