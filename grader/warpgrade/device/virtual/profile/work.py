"""A finished launch as the time model sees it: what each piece of the code asks of the card."""

import dataclasses
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from warpgrade.device.virtual.profile.counting import verb_of
from warpgrade.device.virtual.profile.outline import Slice, outline_of
from warpgrade.device.virtual.profile.rewrites import update_of
from warpgrade.device.virtual.program.steps import BasicBlock
from warpgrade.device.virtual.run import Run
from warpgrade.findings import Place
from warpgrade.model.demand import Demand, times, total
from warpgrade.model.kernel import Grid
from warpgrade.model.memory import SECTORS_PER_LINE, Traffic, demand_of, local_traffic
from warpgrade.protocol.commands import KernelInfo


@dataclass(frozen=True)
class Part:
    """Its `place` is None in code that is not the student's."""

    place: Place | None
    block: BasicBlock
    demand: Demand


@dataclass(frozen=True)
class Computing(Part):
    source: Slice
    executions: int


@dataclass(frozen=True)
class Accessing(Part):
    index: int
    """Of its step."""
    traffic: Traffic


class Work:
    def __init__(self, run: Run, resources: KernelInfo) -> None:
        self.run, self.card, self.resources = run, run.card, resources
        program, machine = run.program, run.machine
        self._outline = outline_of(program)
        heads = {block: program.tallies[span.start] for block, span in program.spans.items()}
        self.heads = {block: head for block, head in heads.items() if head.executions}
        """The tally at the start of each basic block that ran."""
        steps = sum(max(len(b.instructions), 1) * head.executions for b, head in self.heads.items())
        threads = math.prod(run.launch.block)
        self.grid = Grid(
            blocks=math.prod(run.launch.grid),
            threads=threads,
            resident_blocks=run.card.resident_blocks(
                threads, run.shared_bytes, resources.registers
            ),
            has_barriers=any(block.ends_at_barrier for block in self.heads),
            busiest_share=min(machine.busiest_block / max(steps, 1), 1),
            longest_share=machine.longest_block / max(machine.block_cycles, 1),
        )
        self.computing = list(self._computing())
        self.accessing = list(self._accessing())
        self.spilling = list(self._spilling())
        self.parts: list[Part] = [*self.computing, *self.accessing, *self.spilling]
        self.demand = total(part.demand for part in self.parts)

    def price(self, traffic: Traffic) -> Demand:
        return demand_of(self.card, traffic, self.grid.warps)

    def _computing(self) -> Iterator[Computing]:
        program = self.run.program
        for block, head in self.heads.items():
            slices = self._outline.slices[block]
            cycles = program.instructions[program.spans[block].start].cycles * head.executions
            each = cycles * self._latency_scale / (sum(s.demand["issue"] for s in slices) or 1)
            for piece in slices:
                demand = times(piece.demand, head.executions)
                demand["latency"] = piece.demand["issue"] * each
                yield Computing(piece.place, block, demand, piece, head.executions)

    def _accessing(self) -> Iterator[Accessing]:
        for block in self.heads:
            for index in self._outline.accesses[block]:
                step = self.run.program.steps[index]
                extra: Demand = {"latency": self._waits.get(index, 0) * self._latency_scale}
                for written in self._traffic(index):
                    traffic = self._merged(index, written)
                    saved: Demand = {"issue": traffic.requests - written.requests}
                    demand = total([self.price(traffic), extra, saved])
                    yield Accessing(step.place, block, demand, index, traffic)
                    extra = {}

    def _traffic(self, index: int) -> Iterator[Traffic]:
        """A generic address may lead to more than one space."""
        step, tally = self.run.program.steps[index], self.run.program.tallies[index]
        assert step.access
        verb = verb_of(step.access)
        if requests := tally.global_requests:
            yield Traffic(
                "global",
                verb,
                requests,
                # One pass moves a line's worth of bytes, wherever they lie.
                passes=max(tally.cache_lines, tally.fewest_sectors / SECTORS_PER_LINE),
                fewest_passes=max(requests, tally.fewest_sectors / SECTORS_PER_LINE),
                sectors=tally.sectors,
                fewest_sectors=tally.fewest_sectors,
                l2_sectors=tally.l2_sectors,
                dram_sectors=tally.dram_reads + tally.dram_writes,
                turns=tally.global_atomic_passes * self._hottest_share,
            )
        if requests := tally.shared_requests:
            yield Traffic(
                "shared",
                verb,
                requests,
                tally.wavefronts,
                tally.fewest_wavefronts,
                turns=tally.shared_atomic_passes,
                update=update_of(step) if verb == "atomic" else "native",
            )
        if tally.local_requests:
            yield self._local(tally.local_requests, tally.local_sectors)
        if tally.constant_requests:
            # A constant that all lanes want is an operand of the instruction that uses it.
            yield Traffic("constant", verb, 0, tally.constant_replays)

    def _merged(self, index: int, traffic: Traffic) -> Traffic:
        """Its share of the one wide access that the assembler makes of it and its neighbours."""
        members = len(self._outline.merged.get(self.run.program.steps[index], ()))
        if not members:
            return traffic
        # Lanes that want the same words halve the passes; words that lie apart conflict as before.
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

    def _spilling(self) -> Iterator[Part]:
        """PTX does not show where the assembler spills, so spills are spread over what ran."""
        if not self.resources.spill_bytes:
            return
        written = sum(part.source.demand["issue"] for part in self.computing) or 1
        for part in self.computing:
            words = self.resources.spill_bytes / 4 * part.demand["issue"] / written
            demand = self.price(self._local(words, words * SECTORS_PER_LINE))
            yield Part(part.place, part.block, total([demand, {"issue": words}]))

    @functools.cached_property
    def _hottest_share(self) -> float:
        tallies, accesses = self.run.program.tallies, self._outline.accesses
        turns = sum(tallies[i].global_atomic_passes for b in self.heads for i in accesses[b])
        return float(self.run.machine.hottest_address / max(turns, 1))

    @functools.cached_property
    def _waits(self) -> dict[int, float]:
        """About how long all warps wait for each global load, going by where it finds its data."""
        program, card = self.run.program, self.card
        waits: dict[int, float] = {}
        for block in self.heads:
            loads = {}
            for index in self._outline.accesses[block]:
                access, tally = program.steps[index].access, program.tallies[index]
                if access and verb_of(access) == "load" and (requests := tally.global_requests):
                    loads[index] = max(
                        requests * card.l1_cycles,
                        min(requests, tally.l2_sectors) * card.l2_cycles,
                        min(requests, tally.dram_reads) * card.dram_cycles,
                    )
            stages = program.instructions[program.spans[block].start].load_stages
            waits |= {index: wait * stages / len(loads) for index, wait in loads.items()}
        return waits

    @functools.cached_property
    def _latency_scale(self) -> float:
        """The machine timed whole blocks; this shares that out as warps spend their time."""
        program = self.run.program
        chains = sum(
            program.instructions[program.spans[block].start].cycles * head.executions
            for block, head in self.heads.items()
        )
        return float(self.run.machine.block_cycles / (chains + sum(self._waits.values()) or 1))
