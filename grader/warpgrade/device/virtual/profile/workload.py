"""A finished launch as the time model sees it: what each part of the code demands of the card."""

import dataclasses
import functools
import math
import weakref
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from warpgrade.device.virtual.compiler.ptxas import merged_accesses
from warpgrade.device.virtual.instructions.atomics import shared_update
from warpgrade.device.virtual.ir.costs import Cost
from warpgrade.device.virtual.ir.program import Program
from warpgrade.device.virtual.ir.steps import Access, BasicBlock, Step
from warpgrade.device.virtual.machine.state import WARP, WORK_PER_SECTOR, AccessKind, Space, Tally
from warpgrade.device.virtual.runtime.run import Run
from warpgrade.findings import Place
from warpgrade.model.demand import (
    SECTORS_PER_LINE,
    Demand,
    Traffic,
    Verb,
    demand_of,
    local_traffic,
    times,
    total,
    without,
)
from warpgrade.model.kernel import INSTRUCTION_UNITS, Grid
from warpgrade.protocol.commands import KernelInfo
from warpgrade.protocol.ledger import Request


@dataclass(frozen=True)
class LineCost:
    """The cost of one source line's instructions in one basic block, run once by one warp."""

    place: Place | None
    kinds: Counter[str]
    flops: int
    tensor_flops: int
    demand: Demand
    float64_extra: Demand
    """What they demand beyond the same instructions in float32."""
    widens: bool


@dataclass(frozen=True)
class StaticProfile:
    """What profiling needs to know of a program, worked out once for all its launches."""

    line_costs: dict[BasicBlock, list[LineCost]]
    accesses: dict[BasicBlock, list[int]]
    """The indices of the steps whose memory accesses are counted."""
    merged: dict[Step, tuple[Step, ...]]


_STATIC_PROFILES: weakref.WeakKeyDictionary[Program, StaticProfile] = weakref.WeakKeyDictionary()


def static_profile(program: Program) -> StaticProfile:
    if program not in _STATIC_PROFILES:
        _STATIC_PROFILES[program] = StaticProfile(
            {block: _line_costs(block) for block in program.spans},
            {
                block: [i for i in span if (access := program.steps[i].access) and access.counted]
                for block, span in program.spans.items()
            },
            merged_accesses(program.blocks),
        )
    return _STATIC_PROFILES[program]


def _line_costs(block: BasicBlock) -> list[LineCost]:
    by_place: dict[Place | None, list[Cost]] = defaultdict(list)
    for instruction in block.instructions:
        by_place[instruction.place].append(instruction.cost)
    return [
        LineCost(
            place,
            Counter(cost.kind for cost in costs),
            sum(cost.flops for cost in costs),
            sum(cost.flops for cost in costs if cost.kind == "tensor"),
            total(cost.demand for cost in costs),
            total(without(c.demand, c.in_float32.demand) for c in costs if c.in_float32),
            any(cost.widens for cost in costs),
        )
        for place, costs in by_place.items()
    ]


def verb_of(access: Access) -> Verb:
    if access.kind == AccessKind.ATOMIC:
        return "atomic"
    return "load" if access.kind < AccessKind.ATOMIC else "store"


def worst_request(tally: Tally, access: Access) -> Request:
    offsets, mask = tally.worst_offsets[:], tally.worst_mask
    return Request(
        "shared" if tally.worst_space == Space.SHARED else "global",
        access.width,
        tuple(offsets[lane] if mask >> lane & 1 else None for lane in range(WARP)),
        tally.worst_cost,
    )


@dataclass(frozen=True)
class Part:
    """The demand of one piece of the kernel. `place` is None in code that is not the student's."""

    place: Place | None
    block: BasicBlock
    demand: Demand


@dataclass(frozen=True)
class ComputePart(Part):
    source: LineCost
    executions: int


@dataclass(frozen=True)
class MemoryPart(Part):
    index: int
    """The index of the step that makes the access."""
    traffic: Traffic


class Workload:
    def __init__(self, run: Run, resources: KernelInfo) -> None:
        self.run, self.card, self.resources = run, run.card, resources
        program, machine = run.program, run.machine
        self._static = static_profile(program)
        heads = {block: program.tallies[span.start] for block, span in program.spans.items()}
        self.heads = {block: head for block, head in heads.items() if head.executions}
        """The tally at the start of each basic block that ran."""
        steps = sum(max(len(b.instructions), 1) * head.executions for b, head in self.heads.items())
        threads = run.layout.threads
        resident = run.card.resident_blocks(threads, run.shared_bytes, resources.registers)
        self.grid = Grid(
            blocks=math.prod(run.launch.grid),
            threads=threads,
            resident_blocks=resident,
            has_barriers=any(block.ends_at_barrier for block in self.heads),
            busiest_share=min(machine.busiest_block / max(steps, 1), 1),
            longest_share=machine.longest_block / max(machine.block_cycles, 1),
        )
        self.compute_parts = list(self._compute_parts())
        self.memory_parts = list(self._memory_parts())
        self.spill_parts = list(self._spill_parts())
        self.parts: list[Part] = [*self.compute_parts, *self.memory_parts, *self.spill_parts]
        self.demand = total(part.demand for part in self.parts)
        transfers = self.demand.get("l2", 0) * WORK_PER_SECTOR or 1
        exposed = zip(INSTRUCTION_UNITS, machine.exposed, strict=True)
        self.grid = dataclasses.replace(
            self.grid, exposed={unit: work / transfers for unit, work in exposed}
        )

    def memory_parts_in(self, space: str) -> list[MemoryPart]:
        return [part for part in self.memory_parts if part.traffic.space == space]

    def price(self, traffic: Traffic) -> Demand:
        return demand_of(self.card, traffic, self.grid.warps)

    def _compute_parts(self) -> Iterator[ComputePart]:
        for block, head in self.heads.items():
            line_costs = self._static.line_costs[block]
            cycles = self._chains.get(block, 0) * self._latency_scale
            each = cycles / (sum(piece.demand["issue"] for piece in line_costs) or 1)
            for piece in line_costs:
                demand = times(piece.demand, head.executions)
                demand["latency"] = piece.demand["issue"] * each
                yield ComputePart(piece.place, block, demand, piece, head.executions)

    def _memory_parts(self) -> Iterator[MemoryPart]:
        for block in self.heads:
            for index in self._static.accesses[block]:
                step = self.run.program.steps[index]
                extra: Demand = {"latency": self._waits.get(index, 0) * self._latency_scale}
                for written in self._traffic(index):
                    traffic = self._merged(index, written)
                    saved: Demand = {"issue": traffic.requests - written.requests}
                    demand = total([self.price(traffic), extra, saved])
                    yield MemoryPart(step.place, block, demand, index, traffic)
                    extra = {}

    def _traffic(self, index: int) -> Iterator[Traffic]:
        """Yield a step's traffic in each space, since a generic address may lead to several."""
        step, tally = self.run.program.steps[index], self.run.program.tallies[index]
        assert step.access
        verb = verb_of(step.access)
        if requests := tally.global_requests:
            yield Traffic(
                "global",
                verb,
                requests,
                # One pass moves at most a cache line's worth of bytes.
                passes=max(tally.cache_lines, tally.fewest_sectors / SECTORS_PER_LINE),
                fewest_passes=max(requests, tally.fewest_sectors / SECTORS_PER_LINE),
                sectors=tally.sectors,
                fewest_sectors=tally.fewest_sectors,
                l2_sectors=tally.l2_sectors,
                dram_sectors=tally.dram_reads + tally.dram_writes,
                turns=tally.global_atomic_passes * self._hottest_share,
                bypasses_l1=step.bypasses_l1,
            )
        if requests := tally.shared_requests:
            yield Traffic(
                "shared",
                verb,
                requests,
                tally.wavefronts,
                tally.fewest_wavefronts,
                turns=tally.shared_atomic_passes,
                update=shared_update(step) if verb == "atomic" else "native",
            )
        if tally.local_requests:
            yield self._local(tally.local_requests, tally.local_sectors)
        if tally.constant_requests:
            # A constant that all lanes read is an operand of the instruction that uses it.
            yield Traffic("constant", verb, 0, tally.constant_replays)

    def _merged(self, index: int, traffic: Traffic) -> Traffic:
        """A step's share of the traffic, if the assembler merges it with its neighbours."""
        members = len(self._static.merged.get(self.run.program.steps[index], ()))
        if not members:
            return traffic
        # Lanes that request the same words halve the passes. Other words conflict as before.
        passes = max(traffic.passes / members, traffic.fewest_passes / 2)
        return dataclasses.replace(
            traffic,
            requests=traffic.requests / members,
            passes=passes,
            fewest_passes=min(passes, traffic.fewest_passes),
        )

    def _local(self, requests: float, sectors: float) -> Traffic:
        blocks = min(self.grid.resident_blocks, -(-self.grid.blocks // self.card.sms))
        held = self.resources.local_bytes * self.grid.threads * blocks
        return local_traffic(self.card, requests, sectors, held)

    def _spill_parts(self) -> Iterator[Part]:
        """Spread the cost of spills over all code that ran, since PTX does not show them."""
        if not self.resources.spill_bytes:
            return
        written = sum(part.source.demand["issue"] for part in self.compute_parts) or 1
        for part in self.compute_parts:
            words = self.resources.spill_bytes / 4 * part.demand["issue"] / written
            demand = self.price(self._local(words, words * SECTORS_PER_LINE))
            yield Part(part.place, part.block, total([demand, {"issue": words}]))

    @functools.cached_property
    def _hottest_share(self) -> float:
        tallies, accesses = self.run.program.tallies, self._static.accesses
        turns = sum(tallies[i].global_atomic_passes for b in self.heads for i in accesses[b])
        return float(self.run.machine.hottest_address / max(turns, 1))

    @functools.cached_property
    def _waits(self) -> dict[int, float]:
        """Estimate the cycles that all warps wait for each global load, from its cache misses."""
        program, card = self.run.program, self.card
        waits: dict[int, float] = {}
        in_flight: dict[int, float] = {}
        for block in self.heads:
            timing = program.timings[program.instructions[program.spans[block].start].timing]
            loads: dict[int, float] = {}
            for index in self._static.accesses[block]:
                access, tally = program.steps[index].access, program.tallies[index]
                if access and verb_of(access) == "load" and (requests := tally.global_requests):
                    latency = max(
                        requests * card.l1_cycles,
                        min(requests, tally.l2_sectors) * card.l2_cycles,
                        min(requests, tally.dram_reads) * card.dram_cycles,
                    )
                    if program.instructions[index].flight:
                        in_flight[index] = latency
                    else:
                        hidden = min(latency, requests * timing.slack)
                        loads[index] = max(latency * timing.load_stages - hidden, 0)
            waits |= {index: wait / len(loads) for index, wait in loads.items()}
        unhidden = self.run.machine.flight_cycles / (sum(in_flight.values()) or 1)
        return waits | {index: latency * unhidden for index, latency in in_flight.items()}

    @functools.cached_property
    def _chains(self) -> dict[BasicBlock, int]:
        """The cycles that all warps spend in each basic block that has a line to charge them to."""
        program = self.run.program
        return {
            block: program.instructions[program.spans[block].start].cycles * head.executions
            for block, head in self.heads.items()
            if any(piece.demand["issue"] for piece in self._static.line_costs[block])
        }

    @functools.cached_property
    def _latency_scale(self) -> float:
        """The factor that scales the sum of all warps' latencies to the measured block cycles."""
        chains = sum(self._chains.values())
        return float(self.run.machine.block_cycles / (chains + sum(self._waits.values()) or 1))
