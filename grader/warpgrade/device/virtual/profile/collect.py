"""Collects a finished launch's profile: its counters, its modelled time and its avoidable costs."""

from collections import Counter, defaultdict

from warpgrade.device.virtual.ir.steps import Step
from warpgrade.device.virtual.machine.state import WARP, Tally
from warpgrade.device.virtual.profile import workload
from warpgrade.device.virtual.profile.waste import find_waste
from warpgrade.device.virtual.runtime.run import Run
from warpgrade.findings import Place
from warpgrade.model.cards import SECTOR_BYTES
from warpgrade.model.demand import Demand, total
from warpgrade.model.kernel import busy_seconds, limiter, shares
from warpgrade.protocol.commands import KernelInfo
from warpgrade.protocol.counters import COUNTERS, combine
from warpgrade.protocol.ledger import LineProfile, Profile, Request

_COPIED_FROM_TALLY = (
    "global_requests", "global_bytes", "l2_sectors", "shared_requests", "local_requests",
    "local_sectors", "constant_requests", "constant_replays", "global_atomics", "shared_atomics",
    "atomic_conflicts", "shared_load_bytes",
)  # fmt: skip

_ZEROS = {name: 0 for name, counter in COUNTERS.items() if counter.scope == "line"}


def collect(run: Run, resources: KernelInfo) -> Profile:
    work, counted = workload.Workload(run, resources), _count_lines(run)
    busy = busy_seconds(work.card, work.grid, work.demand)
    line_shares, worst = _line_shares(work), _worst_requests(work)
    lines = tuple(
        LineProfile(place, combine([+counters]), busy * line_shares.get(place, 0), worst.get(place))
        for place, counters in counted.items()
    )
    return Profile(
        combine([_ZEROS, *counted.values(), _launch_counters(work)]),
        lines,
        work.card.launch_seconds + busy,
        limiter(work.card, work.grid, work.demand),
        tuple(find_waste(work, busy)),
        sum(part.source.tensor_flops * work.heads[part.block].lanes for part in work.compute_parts),
    )


def _launch_counters(work: workload.Workload) -> dict[str, float]:
    grid, resources = work.grid, work.resources
    # A library's kernel starts with no taint, so even the padding between arrays looks written.
    touched = min(work.run.machine.shared_touched, work.run.shared_bytes)
    return {
        "hottest_atomics": work.run.machine.hottest_address,
        "unhidden_copy_bytes": work.run.machine.unhidden_copy_bytes,
        "serial_flops": _serial_flops(work.run) / grid.blocks,
        "registers": resources.registers,
        "shared_bytes": work.run.shared_bytes,
        "shared_touched_bytes": touched,
        "shared_unused_bytes": work.run.shared_bytes - touched,
        "local_bytes": resources.local_bytes,
        "spill_bytes": resources.spill_bytes,
        "occupancy": 100 * grid.resident_blocks * grid.warps * WARP / work.card.threads_per_sm,
        "blocks": grid.blocks,
        "threads": grid.blocks * grid.threads,
    }


def _serial_flops(run: Run) -> int:
    """The arithmetic of the basic blocks that never ran with more than one lane."""
    program, costs = run.program, workload.static_profile(run.program).line_costs
    return sum(
        head.lanes * piece.flops
        for block, span in program.spans.items()
        if (head := program.tallies[span.start]).lanes == head.executions > 0
        for piece in costs[block]
    )


def _line_shares(work: workload.Workload) -> dict[Place | None, float]:
    lines: dict[Place | None, list[Demand]] = defaultdict(list)
    for part in work.parts:
        lines[part.place or work.run.launch.origin].append(part.demand)
    found = shares(work.card, work.grid, list(map(total, lines.values())))
    return dict(zip(lines, found, strict=True))


def _worst_requests(work: workload.Workload) -> dict[Place | None, Request]:
    steps, tallies = work.run.program.steps, work.run.program.tallies
    by_cost = sorted(
        (part.index for part in work.memory_parts), key=lambda i: tallies[i].worst_cost
    )
    worst = {work.run.place_of(steps[index]): index for index in by_cost}
    return {
        place: workload.worst_request(tallies[index], access)
        for place, index in worst.items()
        if tallies[index].worst_cost and (access := steps[index].access)
    }


def _count_lines(run: Run) -> dict[Place | None, Counter[str]]:
    program, static, origin = run.program, workload.static_profile(run.program), run.launch.origin
    lines: dict[Place | None, Counter[str]] = defaultdict(Counter)
    for block, span in program.spans.items():
        head = program.tallies[span.start]
        executions, lanes = head.executions, head.lanes
        if not executions:
            continue
        for piece in static.line_costs[block]:
            line = lines[piece.place or origin]
            line["instructions"] += executions * piece.kinds.total()
            line["thread_instructions"] += lanes * piece.kinds.total()
            line["flops"] += lanes * piece.flops
            line["non_tensor_flops"] += lanes * (piece.flops - piece.tensor_flops)
            for kind, count in piece.kinds.items():
                name = "barriers" if kind == "barrier" else f"{kind}_instructions"
                line[name] += executions * count
        for index in static.accesses[block]:
            step = program.steps[index]
            lines[run.place_of(step)].update(_access_counters(program.tallies[index], step))
        if block.ends_in_branch:
            split = program.tallies[span[-1]].divergences
            lines[block.place or origin].update(branches=executions, divergent_branches=split)
    return lines


def _access_counters(tally: Tally, step: Step) -> dict[str, int]:
    assert step.access
    counters = {name: getattr(tally, name) for name in _COPIED_FROM_TALLY} | {
        "global_sectors": tally.sectors,
        "excess_sectors": tally.sectors - tally.fewest_sectors,
        "wasted_bytes": tally.sectors * SECTOR_BYTES - tally.global_bytes,
        "touched_bytes": tally.new_sectors * SECTOR_BYTES,
        "dram_bytes": (tally.dram_reads + tally.dram_writes) * SECTOR_BYTES,
        "shared_wavefronts": tally.wavefronts,
        "bank_conflicts": tally.wavefronts - tally.fewest_wavefronts,
    }
    if (verb := workload.verb_of(step.access)) != "atomic":
        counters[f"global_{verb}_requests"] = tally.global_requests
        counters[f"global_{verb}_sectors"] = tally.sectors
    if verb == "load" and not step.is_async:
        counters["register_load_bytes"] = tally.global_bytes
    return counters
