"""What the assembler does to memory instructions, where it can prove that it may."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from warpgrade.device.virtual.detectors.shadows.cells import Kind
from warpgrade.device.virtual.profile.kinds import kind_of
from warpgrade.device.virtual.program.steps import BasicBlock, Constant, Row, Special, Step
from warpgrade.model.memory import Update

_WIDEST_BITS = 4
"""No access is wider than 16 bytes."""


def uniform_atomics(blocks: list[BasicBlock]) -> set[Step]:
    """Those whose address cannot depend on the lane. Only they are summed across the warp first."""
    steps = [step for block in blocks for step in block.steps]
    atomics = {step for step in steps if step.access and step.access.aggregates}
    readers: dict[Row, list[Step]] = defaultdict(list)
    varying: set[Row] = set()
    for step in steps if atomics else ():
        for row in step.arguments:
            readers[row].append(step)
        if step.access and (step.access.kind == Kind.ATOMIC or step.access.space == "local"):
            varying.update(step.results)
    varying.update(
        row
        for row in readers
        if isinstance(row, Special) and row.name.startswith(("%tid", "%lane"))
    )
    pending = list(varying)
    while pending:
        fresh = {row for step in readers[pending.pop()] for row in step.results} - varying
        varying |= fresh
        pending += fresh
    return {step for step in atomics if step.arguments[0] not in varying}


def update_of(step: Step) -> Update:
    """For an atomic in shared memory. The banks can only add integers of 32 bits."""
    name, kind = step.opcode.split(".")[-2:]
    if "f" in kind or (kind.endswith("64") and name not in ("cas", "exch")):
        return "loop"
    return "increment" if name == "add" and step.arguments[1:] == [Constant(1)] else "native"


def merged_accesses(blocks: list[BasicBlock]) -> dict[Step, tuple[Step, ...]]:
    """Neighbouring shared loads, or stores, that become one wide access: each with its group."""
    runs = [(row, run) for block in blocks for row, run in _runs(block) if len(run) > 1]
    zeros = _low_zeros(blocks) if runs else {}
    groups: dict[Step, tuple[Step, ...]] = {}
    for address, run in runs:
        for size in (16, 8):
            pieces: dict[int, dict[int, Step]] = defaultdict(dict)
            for step in run if 2 ** _zeros_of(address, zeros) >= size else ():
                if step not in groups:
                    pieces[step.immediate // size][step.immediate] = step
            for piece in pieces.values():
                group = tuple(piece.values())
                if len(group) > 1 and sum(s.access.width for s in group if s.access) == size:
                    groups.update(dict.fromkeys(group, group))
    return groups


def _runs(block: BasicBlock) -> Iterator[tuple[Row, list[Step]]]:
    """Shared accesses of one kind from one register, with none of another kind between them."""
    runs: dict[Row, list[Step]] = {}
    kind = None
    for step in block.steps:
        if step.access and step.access.space == "shared":
            if step.access.kind != kind:
                yield from runs.items()
                runs, kind = {}, step.access.kind
            if kind in (Kind.READ, Kind.WRITE):
                runs.setdefault(step.arguments[0], []).append(step)
        yield from ((row, runs.pop(row)) for row in step.results if row in runs)
    yield from runs.items()


def _zeros_of(row: Row, zeros: Mapping[Row, int]) -> int:
    if isinstance(row, Constant):
        bits = row.bits | 1 << _WIDEST_BITS
        return (bits & -bits).bit_length() - 1
    return zeros.get(row, 0)


def _low_zeros(blocks: list[BasicBlock]) -> dict[Row, int]:
    """How many of each register's lowest bits are always zero."""
    steps = [step for block in blocks for step in block.steps if step.results]
    zeros: dict[Row, int] = {row: _WIDEST_BITS for step in steps for row in step.results}
    changed = True
    while changed:
        changed = False
        for step in steps:
            known = _zeros_after(step, [_zeros_of(row, zeros) for row in step.arguments])
            for row in step.results:
                if known < zeros[row]:
                    zeros[row], changed = known, True
    return zeros


def _zeros_after(step: Step, given: list[int]) -> int:
    if step.access or kind_of(step.opcode) not in ("integer", "move") or ".hi" in step.opcode:
        return 0
    match step.opcode.partition(".")[0], given:
        case "mov" | "cvt" | "cvta" | "neg", [only]:
            return only
        case "add" | "sub" | "or" | "xor" | "min" | "max" | "selp", [left, right, *_]:
            return min(left, right)
        case "and", [left, right]:
            return max(left, right)
        case "mul" | "mad", [left, right, *added]:
            return min([left + right, *added])
        case "shl", [left, _]:
            return left + (by.bits if isinstance(by := step.arguments[1], Constant) else 0)
    return 0
