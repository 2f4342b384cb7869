"""Lays a kernel out: the order of its basic blocks, and the rows of its registers in a warp.

Blocks are ordered so that running the lowest first brings diverged lanes together again.
"""

import ctypes
from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpgrade.device.ptx.syntax import Register, aligned
from warpgrade.device.virtual.ir.steps import (
    BLOCK_INDEX,
    BasicBlock,
    Loop,
    Row,
    Unsupported,
    is_wide,
)
from warpgrade.device.virtual.machine.state import ROW_ALIGNMENT, WARP, Warp

_MAX_NESTING = 64
WIDEST_ROW = 8 * WARP
MAX_WARP_BYTES = 8 * 2**20


def _components(
    roots: list[BasicBlock], within: set[BasicBlock] | None
) -> Iterator[list[BasicBlock]]:
    """Tarjan's strongly connected components, in reverse order. Each starts with its entry."""
    number: dict[BasicBlock, int] = {}
    lowest: dict[BasicBlock, int] = {}
    open_blocks: list[BasicBlock] = []
    path: list[tuple[BasicBlock | None, Iterator[BasicBlock], int]] = [(None, iter(roots), 0)]
    while path:
        block, successors, depth = path[-1]
        for after in successors:
            if within is not None and after not in within:
                continue
            if after not in number:
                number[after] = lowest[after] = len(number)
                path.append((after, iter(after.local_successors), len(open_blocks)))
                open_blocks.append(after)
                break
            if block and after in lowest:
                lowest[block] = min(lowest[block], number[after])
        else:
            path.pop()
            if block and lowest[block] == number[block]:
                component, open_blocks[depth:] = open_blocks[depth:], []
                for member in component:
                    del lowest[member]
                yield component
            elif block and (parent := path[-1][0]):
                lowest[parent] = min(lowest[parent], lowest[block])


def _single_latch(component: list[BasicBlock]) -> None:
    """Give a loop one back edge, so that lanes that finish an iteration early wait for the rest."""
    header = component[0]
    latches = [block for block in component if header in block.successors]
    if len(latches) > 1:
        latch = BasicBlock(successors=[header], place=header.place)
        for block in latches:
            block.successors = [latch if after is header else after for after in block.successors]
        component.append(latch)


def lay_out(entry: BasicBlock) -> tuple[list[BasicBlock], list[Loop]]:
    """Return one function's reachable blocks in order, and its loops, inner before outer."""
    order: list[BasicBlock] = []
    loops: list[Loop] = []

    def place(roots: list[BasicBlock], within: set[BasicBlock] | None, nesting: int) -> None:
        if nesting > _MAX_NESTING:
            raise Unsupported(f"loops nested more than {_MAX_NESTING} deep")
        for component in reversed(list(_components(roots, within))):
            header, start = component[0], len(order)
            order.append(header)
            if len(component) > 1 or header in header.local_successors:
                _single_latch(component)
                place(header.local_successors, set(component[1:]), nesting + 1)
                loops.append(Loop(tuple(order[start:])))

    place([entry], None, 0)
    return order, loops


def _row_bytes(row: Row) -> int:
    if isinstance(row, Register) and row.type == "pred":
        return ROW_ALIGNMENT
    return WIDEST_ROW if is_wide(row) else WIDEST_ROW // 2


def _uses(block: BasicBlock) -> Iterator[tuple[Sequence[Row], Sequence[Row]]]:
    """Yield the rows that each step reads and writes, and then those that the branch reads."""
    yield from ((step.arguments, step.results) for step in block.steps)
    if block.condition:
        yield [block.condition], []


def _last_uses(blocks: list[BasicBlock]) -> dict[Row, int]:
    """The position of the last use of each register that is local to one basic block.

    A register is local if it is written before it is read and no other block uses it.
    """
    home: dict[Row, BasicBlock | None] = {}
    last: dict[Row, int] = {}
    for block in blocks:
        for index, (read, written) in enumerate(_uses(block)):
            for position, row in enumerate((*read, *written)):
                if home.setdefault(row, None if position < len(read) else block) is not block:
                    home[row] = None
                last[row] = index
    return {row: index for row, index in last.items() if home[row]}


def assign_rows(blocks: list[BasicBlock]) -> tuple[dict[Row, int], int]:
    """Return each row's offset from the start of a warp, and the size of a warp.

    PTX gives nearly every value a register of its own. Sharing rows between the short-lived ones
    keeps a warp in the processor's first-level cache.
    """
    offsets: dict[Row, int] = {}
    end = aligned(ctypes.sizeof(Warp), ROW_ALIGNMENT)
    free: dict[int, list[int]] = defaultdict(list)
    last_uses = _last_uses(blocks)

    def assign(rows: list[Row]) -> None:
        nonlocal end
        for row in rows:
            size = _row_bytes(row)
            if row in offsets:
                continue
            if row in last_uses and free[size]:
                offsets[row] = free[size].pop()
            else:
                offsets[row], end = end, end + size

    assign([*BLOCK_INDEX])
    for block in blocks:
        for index, (read, written) in enumerate(_uses(block)):
            assign(rows := [*read, *written])
            for row in dict.fromkeys(rows):
                if last_uses.get(row) == index:
                    free[_row_bytes(row)].append(offsets[row])
    if end > MAX_WARP_BYTES:
        raise Unsupported("a kernel with so many registers")
    # The padding keeps an access inside the warp even if it treats a narrow row as a wide one.
    return offsets, end + WIDEST_ROW
