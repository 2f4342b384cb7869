"""Avoidable costs, each with what its launch would no longer ask of the card."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from warpgrade.device.virtual.profile.counting import ends_in_branch, worst_request
from warpgrade.device.virtual.profile.divergence import splitting_branches
from warpgrade.device.virtual.profile.work import Accessing, Computing, Part, Work
from warpgrade.device.virtual.program.steps import BasicBlock
from warpgrade.findings import Place
from warpgrade.model.demand import Demand, times, total, without
from warpgrade.model.kernel import Grid
from warpgrade.model.memory import Traffic
from warpgrade.protocol.ledger import Waste, WasteKind

_NOTABLE = 1.5
"""Times the fewest sectors or passes. Below it lie ragged edges and halos, which nobody mends."""
_WAVES = 4
"""A grid of this many waves is none too large, so one atomic from each of its blocks is fair."""
_WORDS_TAKING_TURNS = 16
_FEW_TURNS = 200
"""Fewer at one address take less time than one trip to L2."""


@dataclass(frozen=True)
class Remedy:
    waste: Waste
    """Not yet with its time."""
    spared: Demand
    grid: Grid | None = None
    """If the remedy is another launch."""


def _by_line(work: Work, wanted: Callable[[Traffic], bool]) -> list[list[Accessing]]:
    lines: dict[object, list[Accessing]] = defaultdict(list)
    for part in work.accessing:
        if part.place and wanted(part.traffic):
            lines[part.place, part.traffic.space, part.traffic.verb].append(part)
    return list(lines.values())


def _mended(
    work: Work,
    kind: WasteKind,
    parts: list[Accessing],
    mend: Callable[[Traffic], Traffic],
    measure: Callable[[Traffic], float],
) -> Remedy:
    program = work.run.program
    worst = max(parts, key=lambda part: program.tallies[part.index].worst_cost)
    access, before = program.steps[worst.index].access, [part.traffic for part in parts]
    assert access and worst.place
    after, requests = list(map(mend, before)), sum(traffic.requests for traffic in before)
    waste = Waste(
        kind,
        worst.place,
        actual=sum(map(measure, before)) / requests,
        ideal=sum(map(measure, after)) / requests,
        detail=worst.traffic.verb,
        request=worst_request(program.tallies[worst.index], access),
    )
    return Remedy(waste, without(total(map(work.price, before)), total(map(work.price, after))))


def uncoalesced(work: Work) -> Iterator[Remedy]:
    def scattered(traffic: Traffic) -> bool:
        return traffic.verb != "atomic" and traffic.sectors > _NOTABLE * traffic.fewest_sectors

    lines = _by_line(work, scattered)
    everything = [part.traffic for parts in lines for part in parts]

    def kept(moved: Callable[[Traffic], float]) -> float:
        """The part of the surplus that other accesses go on to use, as the fields of a record."""
        surplus = [moved(traffic) - traffic.fewest_sectors for traffic in everything]
        fetched, used = sum(s for s in surplus if s > 0), -sum(s for s in surplus if s < 0)
        return min(used / fetched, 1) if fetched else 1

    l2_kept, dram_kept = kept(lambda t: t.l2_sectors), kept(lambda t: t.dram_sectors)

    def coalesce(traffic: Traffic) -> Traffic:
        fewest, l2, dram = traffic.fewest_sectors, traffic.l2_sectors, traffic.dram_sectors
        return dataclasses.replace(
            traffic,
            passes=traffic.fewest_passes,
            sectors=fewest,
            l2_sectors=min(l2, fewest + (l2 - fewest) * l2_kept * (traffic.verb == "load")),
            dram_sectors=min(dram, fewest + (dram - fewest) * dram_kept),
        )

    for parts in lines:
        yield _mended(work, "uncoalesced", parts, coalesce, lambda traffic: traffic.sectors)


def bank_conflicts(work: Work) -> Iterator[Remedy]:
    def conflicting(traffic: Traffic) -> bool:
        is_plain = traffic.space == "shared" and traffic.verb != "atomic"
        return is_plain and traffic.passes > _NOTABLE * traffic.fewest_passes

    def spread(traffic: Traffic) -> Traffic:
        return dataclasses.replace(traffic, passes=traffic.fewest_passes)

    for parts in _by_line(work, conflicting):
        yield _mended(work, "bank-conflicts", parts, spread, lambda traffic: traffic.passes)


def contended_atomics(work: Work) -> Iterator[Remedy]:
    hottest = work.demand.get("atomics", 0)
    fair = _WAVES * work.card.sms * work.grid.resident_blocks

    def calm(traffic: Traffic) -> Traffic:
        if traffic.space == "shared":
            return dataclasses.replace(traffic, turns=traffic.requests)
        # Lanes that update neighbouring counters share the busiest piece of memory among them.
        words = _WORDS_TAKING_TURNS if traffic.sectors > traffic.requests else 1
        allowed = max(min(work.grid.blocks, fair) * words, _FEW_TURNS)
        return dataclasses.replace(traffic, turns=traffic.turns * min(allowed / hottest, 1))

    for parts in _by_line(work, lambda traffic: traffic.verb == "atomic" and traffic.turns > 0):
        remedy = _mended(work, "contended-atomics", parts, calm, lambda traffic: traffic.turns)
        waste = dataclasses.replace(remedy.waste, detail=parts[0].traffic.space)
        if waste.detail == "global":
            turns = sum(part.traffic.turns for part in parts)
            waste = dataclasses.replace(waste, actual=turns)
        yield dataclasses.replace(remedy, waste=waste)


def lane_bound(part: Part) -> Demand:
    """What it would ask less of if the same threads were packed into fewer warps."""
    if isinstance(part, Accessing):
        return {"l1": part.demand["l1"]} if part.traffic.space != "global" else {}
    return {unit: amount for unit, amount in part.demand.items() if unit != "latency"}


def divergence(work: Work) -> Iterator[Remedy]:
    program, grid = work.run.program, work.grid
    splits = {
        block: count
        for block in work.heads
        if ends_in_branch(block)
        and (count := program.tallies[program.spans[block][-1]].divergences)
    }
    blamed = splitting_branches(work.heads, splits) if splits else {}
    parts: dict[Place, list[Part]] = defaultdict(list)
    for part in work.parts:
        if part.block in blamed and (place := blamed[part.block].place):
            parts[place].append(part)
    full = grid.threads / grid.warps

    def idle(block: BasicBlock) -> float:
        """Lanes can be packed only within a block of threads, which keeps at least one warp."""
        head = work.heads[block]
        return float(max(1 - max(head.lanes / full, grid.blocks) / head.executions, 0))

    for place, inside in parts.items():
        heads = {part.block: work.heads[part.block] for part in inside}.items()
        lanes = sum(len(block.instructions) * head.lanes for block, head in heads)
        issued = sum(len(block.instructions) * head.executions for block, head in heads)
        spared = total(times(lane_bound(part), idle(part.block)) for part in inside)
        yield Remedy(Waste("divergence", place, lanes / max(issued, 1), full), spared)


def accidental_float64(work: Work) -> Iterator[Remedy]:
    """A kernel that widens float32 values, though nothing in global memory is a float64."""
    steps = work.run.program.steps
    if any(p.traffic.space == "global" and ".f64" in steps[p.index].opcode for p in work.accessing):
        return

    def count(part: Computing) -> int:
        return part.executions * part.source.kinds["float64"]

    if widening := [part for part in work.computing if part.source.widens and part.place]:
        place = max(widening, key=count).place
        assert place
        each = sum(map(count, work.computing)) / (work.grid.blocks * work.grid.warps)
        spared = total(times(part.source.float64_extra, part.executions) for part in work.computing)
        yield Remedy(Waste("float64", place, each, 0), spared)


def spills(work: Work) -> Iterator[Remedy]:
    resources = work.resources
    if spilled := [part for part in work.spilling if part.place]:
        place = max(spilled, key=lambda part: part.demand["issue"]).place
        assert place
        waste = Waste("spills", place, resources.local_bytes, resources.registers, "registers")
        yield Remedy(waste, total(part.demand for part in work.spilling))
    if arrays := [part for part in work.accessing if part.traffic.space == "local" and part.place]:
        place = max(arrays, key=lambda part: part.traffic.passes).place
        assert place
        issued: Demand = {"issue": sum(part.traffic.requests for part in arrays)}
        spared = total([issued, *(part.demand for part in arrays)])
        yield Remedy(Waste("spills", place, resources.local_bytes, 0, "array"), spared)
