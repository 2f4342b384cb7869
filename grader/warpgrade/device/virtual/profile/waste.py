"""Finds a launch's avoidable costs, and how much less it would demand of the card without each."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass

from warpgrade.device.virtual.ir.steps import BasicBlock
from warpgrade.device.virtual.profile.workload import (
    ComputePart,
    MemoryPart,
    Part,
    Workload,
    worst_request,
)
from warpgrade.findings import Place
from warpgrade.model.cards import WARP
from warpgrade.model.demand import Demand, Traffic, times, total, without
from warpgrade.model.kernel import Grid, busy_seconds, limiter
from warpgrade.protocol.ledger import Waste, WasteKind

_NOTABLE_RATIO = 1.5
"""How many times the fewest sectors or passes count as waste. Less comes from ragged edges and
halos, which nobody optimises."""
_WAVES = 4
"""A grid of up to this many waves is reasonable, so one atomic from each of its blocks is too."""
_WORDS_TAKING_TURNS = 16
"""The words in the piece of memory within which global atomics are serialised."""
_FEW_TURNS = 200
"""Fewer atomics than this at one address take less time than one trip to L2."""
_MAX_BRANCHES = 32
"""Only this many branches, those that diverge most often, are blamed for idle lanes."""
_USUAL_BLOCK = 256
_SMALL_BLOCK = 128


@dataclass(frozen=True)
class Saving:
    """An avoidable cost, and the demand that removing it would save."""

    waste: Waste
    """The waste to report. `find_waste` fills in its time."""
    saved: Demand
    grid: Grid | None = None
    """The grid to launch instead, if the fix changes it."""


def _by_line(work: Workload, wanted: Callable[[Traffic], bool]) -> list[list[MemoryPart]]:
    lines: dict[object, list[MemoryPart]] = defaultdict(list)
    for part in work.memory_parts:
        if part.place and wanted(part.traffic):
            lines[part.place, part.traffic.space, part.traffic.verb].append(part)
    return list(lines.values())


def _traffic_saving(
    work: Workload,
    kind: WasteKind,
    parts: list[MemoryPart],
    fix: Callable[[Traffic], Traffic],
    measure: Callable[[Traffic], float],
) -> Saving:
    program = work.run.program
    worst = max(parts, key=lambda part: program.tallies[part.index].worst_cost)
    access, before = program.steps[worst.index].access, [part.traffic for part in parts]
    assert access and worst.place
    is_matrix = program.steps[worst.index].opcode.startswith("ldmatrix")
    after, requests = list(map(fix, before)), sum(traffic.requests for traffic in before)
    waste = Waste(
        kind,
        worst.place,
        actual=sum(map(measure, before)) / requests,
        ideal=sum(map(measure, after)) / requests,
        detail="ldmatrix" if is_matrix else worst.traffic.verb,
        request=worst_request(program.tallies[worst.index], access),
    )
    return Saving(waste, without(total(map(work.price, before)), total(map(work.price, after))))


def uncoalesced(work: Workload) -> Iterator[Saving]:
    def scattered(traffic: Traffic) -> bool:
        is_plain = traffic.verb != "atomic"
        return is_plain and traffic.sectors > _NOTABLE_RATIO * traffic.fewest_sectors

    lines = _by_line(work, scattered)
    everything = [part.traffic for parts in lines for part in parts]

    def kept(moved: Callable[[Traffic], float]) -> float:
        """The share of the surplus that other accesses use, such as a record's other fields."""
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
        yield _traffic_saving(work, "uncoalesced", parts, coalesce, lambda traffic: traffic.sectors)


def bank_conflicts(work: Workload) -> Iterator[Saving]:
    def conflicting(traffic: Traffic) -> bool:
        is_plain = traffic.space == "shared" and traffic.verb != "atomic"
        return is_plain and traffic.passes > _NOTABLE_RATIO * traffic.fewest_passes

    def without_conflicts(traffic: Traffic) -> Traffic:
        return dataclasses.replace(traffic, passes=traffic.fewest_passes)

    for parts in _by_line(work, conflicting):
        yield _traffic_saving(
            work, "bank-conflicts", parts, without_conflicts, lambda traffic: traffic.passes
        )


def contended_atomics(work: Workload) -> Iterator[Saving]:
    hottest = work.demand.get("atomics", 0)
    fair = _WAVES * work.card.sms * work.grid.resident_blocks

    def without_contention(traffic: Traffic) -> Traffic:
        if traffic.space == "shared":
            return dataclasses.replace(traffic, turns=traffic.requests)
        # Lanes that update neighbouring counters share the busiest piece of memory among them.
        words = _WORDS_TAKING_TURNS if traffic.sectors > traffic.requests else 1
        allowed = max(min(work.grid.blocks, fair) * words, _FEW_TURNS)
        return dataclasses.replace(traffic, turns=traffic.turns * min(allowed / hottest, 1))

    for parts in _by_line(work, lambda traffic: traffic.verb == "atomic" and traffic.turns > 0):
        saving = _traffic_saving(
            work, "contended-atomics", parts, without_contention, lambda traffic: traffic.turns
        )
        waste = dataclasses.replace(saving.waste, detail=parts[0].traffic.space)
        if waste.detail == "global":
            turns = sum(part.traffic.turns for part in parts)
            waste = dataclasses.replace(waste, actual=turns)
        yield dataclasses.replace(saving, waste=waste)


def _lane_bound(part: Part) -> Demand:
    """The demand that would shrink if the same threads were packed into fewer warps."""
    if isinstance(part, MemoryPart):
        return {"l1": part.demand["l1"]} if part.traffic.space != "global" else {}
    return {unit: amount for unit, amount in part.demand.items() if unit != "latency"}


def divergence(work: Workload) -> Iterator[Saving]:
    program, grid = work.run.program, work.grid
    splits = {
        block: count
        for block in work.heads
        if block.ends_in_branch and (count := program.tallies[program.spans[block][-1]].divergences)
    }
    blamed = _splitting_branches(work.heads, splits) if splits else {}
    parts: dict[Place, list[Part]] = defaultdict(list)
    for part in work.parts:
        if part.block in blamed and (place := blamed[part.block].place):
            parts[place].append(part)
    full = grid.threads / grid.warps

    def idle(block: BasicBlock) -> float:
        """The share of idle lanes. Packing cannot go below one warp for each thread block."""
        head = work.heads[block]
        return float(max(1 - max(head.lanes / full, grid.blocks) / head.executions, 0))

    for place, inside in parts.items():
        heads = {part.block: work.heads[part.block] for part in inside}.items()
        lanes = sum(len(block.instructions) * head.lanes for block, head in heads)
        issued = sum(len(block.instructions) * head.executions for block, head in heads)
        saved = total(times(_lane_bound(part), idle(part.block)) for part in inside)
        yield Saving(Waste("divergence", place, lanes / max(issued, 1), full), saved)


def _splitting_branches(
    ran: Collection[BasicBlock], divergences: Mapping[BasicBlock, int]
) -> dict[BasicBlock, BasicBlock]:
    """Map each block between a divergent branch and its join to the branch that diverges most."""
    bits = {block: 1 << number for number, block in enumerate(ran)}
    unavoidable = _post_dominators(bits)
    blamed: dict[BasicBlock, BasicBlock] = {}
    for branch in sorted(divergences, key=divergences.__getitem__, reverse=True)[:_MAX_BRANCHES]:
        seen, pending = unavoidable[branch] & ~bits[branch], list(branch.successors)
        while pending:
            block = pending.pop()
            if block in bits and not seen & bits[block]:
                seen |= bits[block]
                blamed.setdefault(block, branch)
                pending += block.successors
    return blamed


def _post_dominators(bits: Mapping[BasicBlock, int]) -> dict[BasicBlock, int]:
    """For each block, the set of bits of the blocks on every path from it to the end."""
    found = dict.fromkeys(bits, -1)
    changed = True
    while changed:
        changed = False
        for block in reversed(found):
            onward = [found[after] for after in block.successors if after in bits]
            common = -1 if onward else 0
            for blocks in onward:
                common &= blocks
            changed |= found[block] != common | bits[block]
            found[block] = common | bits[block]
    return found


def accidental_float64(work: Workload) -> Iterator[Saving]:
    """Find float32 values that are widened although no global access is of a float64."""
    steps, parts = work.run.program.steps, work.compute_parts
    if any(".f64" in steps[part.index].opcode for part in work.memory_parts_in("global")):
        return

    def count(part: ComputePart) -> int:
        return part.executions * part.source.kinds["float64"]

    if widening := [part for part in parts if part.source.widens and part.place]:
        place = max(widening, key=count).place
        assert place
        each = sum(map(count, parts)) / (work.grid.blocks * work.grid.warps)
        saved = total(times(part.source.float64_extra, part.executions) for part in parts)
        yield Saving(Waste("float64", place, each, 0), saved)


def spills(work: Workload) -> Iterator[Saving]:
    resources = work.resources
    if spilled := [part for part in work.spill_parts if part.place]:
        place = max(spilled, key=lambda part: part.demand["issue"]).place
        assert place
        waste = Waste("spills", place, resources.local_bytes, resources.registers, "registers")
        yield Saving(waste, total(part.demand for part in work.spill_parts))
    if arrays := [part for part in work.memory_parts_in("local") if part.place]:
        place = max(arrays, key=lambda part: part.traffic.passes).place
        assert place
        issued: Demand = {"issue": sum(part.traffic.requests for part in arrays)}
        saved = total([issued, *(part.demand for part in arrays)])
        yield Saving(Waste("spills", place, resources.local_bytes, 0, "array"), saved)


def too_few_threads(work: Workload) -> Iterator[Saving]:
    """Find work that could use a larger grid, larger blocks, or more blocks on each SM."""
    card, grid, origin = work.card, work.grid, work.run.launch.origin
    if origin is None or not any(part.place for part in work.parts):
        return
    threads, room = grid.blocks * grid.threads, card.sms * card.threads_per_sm
    resident = grid.resident_blocks * grid.threads
    if 2 * threads <= room and (rounds := _work_per_thread(work)) >= 2:
        waste = Waste("too-few-threads", origin, threads, room, "grid")
        yield _with_new_grid(work, waste, min(threads * rounds, room))
    elif grid.threads < _SMALL_BLOCK:
        waste = Waste("too-few-threads", origin, grid.threads, _USUAL_BLOCK, "block")
        yield _with_new_grid(work, waste, threads)
    elif 2 * resident <= card.threads_per_sm and limiter(card, grid, work.demand) == "latency":
        waste = Waste("too-few-threads", origin, resident, card.threads_per_sm, "occupancy")
        fitting = card.resident_blocks(grid.threads, shared_bytes=0)
        yield Saving(waste, {}, dataclasses.replace(grid, resident_blocks=fitting))


def _work_per_thread(work: Workload) -> int:
    """How many threads could share one thread's work.

    With barriers, only loops over global memory count, since any other is a reduction tree.
    """
    parts = work.memory_parts_in("global")
    blocks = [part.block for part in parts] if work.grid.has_barriers else work.heads
    most = max((work.heads[block].executions for block in blocks), default=0)
    return int(most // (work.grid.blocks * work.grid.warps))


def _with_new_grid(work: Workload, waste: Waste, threads: int) -> Saving:
    old, size = work.grid, min(_USUAL_BLOCK, threads)
    resident = work.card.resident_blocks(size, 0, work.resources.registers)
    new = Grid(-(-threads // size), size, resident, old.has_barriers)
    idle = max(1 - (old.threads / old.warps) / min(size, WARP), 0)
    latency: Demand = {"latency": work.demand.get("latency", 0) * (1 - old.threads / size)}
    packed = [times(_lane_bound(part), idle) for part in work.parts]
    # In full warps, neighbouring threads would share requests that each makes alone here.
    for part in work.memory_parts_in("global"):
        moved = part.demand["l2"] - part.traffic.dram_sectors
        packed.append({"l1": part.demand["l1"] * idle, "l2": moved * idle})
    return Saving(waste, total([latency, *packed]), new)


_FINDERS = (
    uncoalesced,
    bank_conflicts,
    divergence,
    contended_atomics,
    accidental_float64,
    spills,
    too_few_threads,
)


def find_waste(work: Workload, busy: float) -> Iterator[Waste]:
    """Time each avoidable cost, by running the model again without it."""
    for saving in (saving for find in _FINDERS for saving in find(work)):
        fixed = without(work.demand, saving.saved)
        yield dataclasses.replace(
            saving.waste,
            seconds=max(busy - busy_seconds(work.card, saving.grid or work.grid, fixed), 0),
            share_at_scale=0 if saving.grid else _share_at_scale(work, fixed),
        )


def _share_at_scale(work: Workload, fixed: Demand) -> float:
    """The share of the time that a fix would save on a grid large enough to fill the card."""
    grid = work.grid
    factor = -(-work.card.sms * grid.resident_blocks // grid.blocks)
    full = dataclasses.replace(
        grid,
        blocks=grid.blocks * factor,
        busiest_share=grid.busiest_share / factor,
        longest_share=grid.longest_share / factor,
    )
    before, after = (busy_seconds(work.card, full, times(d, factor)) for d in (work.demand, fixed))
    return max(1 - after / before, 0)
