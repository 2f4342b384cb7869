"""Predicts what NVIDIA's assembler makes of a kernel, as far as the time model needs it.

These functions change no result. They find the accesses that the assembler would merge, and how
long each basic block takes.
"""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from warpgrade.device.virtual.ir.paths import reachable
from warpgrade.device.virtual.ir.steps import BasicBlock, Constant, Row, Special, Step
from warpgrade.device.virtual.machine.state import AccessKind
from warpgrade.model.demand import SHARED_CYCLES

_WIDEST_BITS = 4
"""Log2 of the widest access, which is 16 bytes."""
_BRANCH_CYCLES, _BARRIER_CYCLES = 8, 30
_ISSUE_CYCLES = 2
"""Cycles to issue one instruction of a warp, since most pipes of a scheduler have 16 lanes."""


@dataclass(frozen=True)
class Chain:
    """How long one warp alone takes over a basic block."""

    cycles: int
    """Without the latency of global loads."""
    stages: int
    """How many global loads wait on one another, of those that the block itself uses."""
    addresses: dict[Step, tuple[float, int]]
    """For each global load, the cycles and the stages that its address takes."""


def reads_far_memory(step: Step) -> bool:
    """Whether it may wait on L1 or beyond, so that its latency is known only as it runs."""
    access = step.access
    if access is None or not access.counted or access.space in ("const", "shared"):
        return False
    return access.kind <= AccessKind.ATOMIC


def _ending_cycles(block: BasicBlock) -> int:
    return _BARRIER_CYCLES if block.ends_at_barrier else _BRANCH_CYCLES * block.ends_in_branch


def longest_chain(block: BasicBlock, outlasting: Container[Step]) -> Chain:
    """Measure a basic block along its longest chain of dependent steps.

    Loads that do not depend on one another are in flight together, and make one stage. A load that
    follows a store might read what was stored, so it cannot start before the store. The block does
    not wait for asynchronous copies, nor for the `outlasting` loads.
    """
    ready: dict[Row, tuple[float, int]] = {}
    addresses: dict[Step, tuple[float, int]] = {}
    longest, stages, stored_at = 0.0, 0, 0
    for step in block.steps:
        inputs = [ready.get(row, (0, 0)) for row in step.arguments]
        cycles = max((cycles for cycles, _ in inputs), default=0)
        loads = max((loads for _, loads in inputs), default=0)
        if reads_far_memory(step):
            loads = max(loads, 0 if ".nc" in step.opcode else stored_at)
            addresses[step] = cycles, loads
            loads += not (step.is_async or step in outlasting)
        elif step.is_async:
            continue
        elif step.access is None or not step.access.counted or step.access.space == "const":
            cycles += step.cost.cycles
        elif step.access.space == "shared":
            cycles += SHARED_CYCLES
        elif step.access.space != "local":
            stored_at = max(stored_at, loads)
        ready.update(dict.fromkeys(step.results, (cycles, loads)))
        if step.access is None or step.access.kind != AccessKind.ATOMIC:  # Few wait for an atomic.
            longest, stages = max(longest, cycles), max(stages, loads)
    issued = sum(each.cost.demand["issue"] for each in block.instructions)
    cycles = round(max(longest, issued * _ISSUE_CYCLES)) + _ending_cycles(block)
    return Chain(cycles, stages, addresses)


def step_times(block: BasicBlock, chain: Chain) -> list[int]:
    """When each step starts, and then the branch, if the block's time is spread as its work is."""
    issued = [0.0, *itertools.accumulate(step.cost.demand["issue"] for step in block.steps)]
    each = (chain.cycles - _ending_cycles(block)) / (issued[-1] or 1)
    return [int(before * each) for before in issued]


def issue_times(block: BasicBlock, chain: Chain, starts: Sequence[int]) -> dict[Step, int]:
    """When each step has been issued, given its start.

    The compiler moves a plain load down to its use, and the assembler moves it back up as far as
    its address allows. It does not pass a fence, or a store that it might read.
    """
    times: dict[Step, int] = {}
    stored_at = 0
    for step, end in zip(block.steps, starts[1:], strict=True):
        times[step], access = end, step.access
        if access and access.kind == AccessKind.READ:
            if step in chain.addresses and not step.is_async:
                earliest = max(chain.addresses[step][0], 0 if ".nc" in step.opcode else stored_at)
                times[step] = min(end, int(earliest))
        elif step.is_fence or step.waits_for_copies or (access and access.space != "shared"):
            stored_at = end
    return times


def uniform_atomics(blocks: list[BasicBlock]) -> set[Step]:
    """The atomics whose address is the same in all lanes. The assembler sums these over a warp."""
    steps = [step for block in blocks for step in block.steps]
    atomics = {step for step in steps if step.access and step.access.aggregates}
    outputs: dict[Row, list[Row]] = defaultdict(list)
    per_lane: list[Row] = []
    for step in steps if atomics else ():
        for row in step.arguments:
            outputs[row] += step.results
            if isinstance(row, Special) and row.name.startswith(("%tid", "%lane")):
                per_lane.append(row)
        if step.access and (step.access.kind == AccessKind.ATOMIC or step.access.space == "local"):
            per_lane += step.results
    varying = reachable(per_lane, outputs)
    return {step for step in atomics if step.arguments[0] not in varying}


def merged_accesses(blocks: list[BasicBlock]) -> dict[Step, tuple[Step, ...]]:
    """Map each shared load or store that the assembler merges into a wide one to its group."""
    runs = [(row, run) for block in blocks for row, run in _shared_runs(block) if len(run) > 1]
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


def _shared_runs(block: BasicBlock) -> Iterator[tuple[Row, list[Step]]]:
    """Yield runs of shared accesses of one kind and base register, with no other kind between."""
    runs: dict[Row, list[Step]] = {}
    kind = None
    for step in block.steps:
        if step.access and step.access.space == "shared":
            if step.access.kind != kind:
                yield from runs.items()
                runs, kind = {}, step.access.kind
            if kind in (AccessKind.READ, AccessKind.WRITE):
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
    if step.access or step.cost.kind not in ("integer", "move") or ".hi" in step.opcode:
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
