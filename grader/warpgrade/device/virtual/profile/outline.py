"""What profiling needs to know of a program that no launch changes."""

import weakref
from collections import Counter, defaultdict
from dataclasses import dataclass

from warpgrade.device.virtual.profile.kinds import flops_of, kind_of
from warpgrade.device.virtual.profile.rewrites import merged_accesses
from warpgrade.device.virtual.profile.sequences import in_float32, sequence_of
from warpgrade.device.virtual.program.linking import Program
from warpgrade.device.virtual.program.steps import BasicBlock, Step
from warpgrade.findings import Place
from warpgrade.model.demand import Demand, total, without


@dataclass(frozen=True)
class Slice:
    """The instructions that one source line has in one basic block, run once by one warp."""

    place: Place | None
    kinds: Counter[str]
    flops: int
    demand: Demand
    float64_extra: Demand
    """What they ask for beyond the same instructions in float32."""
    widens: bool
    """Whether they turn a float32 into a float64."""


@dataclass(frozen=True)
class Outline:
    slices: dict[BasicBlock, list[Slice]]
    accesses: dict[BasicBlock, list[int]]
    """The indices of the steps that are counted."""
    merged: dict[Step, tuple[Step, ...]]


_OUTLINES: weakref.WeakKeyDictionary[Program, Outline] = weakref.WeakKeyDictionary()


def outline_of(program: Program) -> Outline:
    if program not in _OUTLINES:
        _OUTLINES[program] = Outline(
            {block: _slices(block) for block in program.spans},
            {
                block: [i for i in span if (access := program.steps[i].access) and access.counted]
                for block, span in program.spans.items()
            },
            merged_accesses(program.blocks),
        )
    return _OUTLINES[program]


def _slices(block: BasicBlock) -> list[Slice]:
    by_place: dict[Place | None, list[str]] = defaultdict(list)
    for opcode, place in block.instructions:
        by_place[place].append(opcode)
    return [_slice(place, opcodes) for place, opcodes in by_place.items()]


def _slice(place: Place | None, opcodes: list[str]) -> Slice:
    doubles = [opcode for opcode in opcodes if kind_of(opcode) == "float64"]
    return Slice(
        place,
        Counter(map(kind_of, opcodes)),
        sum(map(flops_of, opcodes)),
        total(sequence_of(opcode).demand for opcode in opcodes),
        total(without(sequence_of(each).demand, in_float32(each).demand) for each in doubles),
        any(opcode.endswith(".f64.f32") for opcode in doubles),
    )
