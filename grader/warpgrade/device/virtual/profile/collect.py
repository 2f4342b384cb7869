"""A finished launch's profile: its counters, its modelled time, and what could be saved."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator

from warpgrade.device.virtual.profile import remedies
from warpgrade.device.virtual.profile.counting import count_lines, worst_request
from warpgrade.device.virtual.profile.spreading import too_few_threads
from warpgrade.device.virtual.profile.work import Work
from warpgrade.device.virtual.run import Run
from warpgrade.findings import Place
from warpgrade.model.cards import WARP
from warpgrade.model.demand import Demand, times, total, without
from warpgrade.model.kernel import busy_seconds, limiter, shares
from warpgrade.protocol.commands import KernelInfo
from warpgrade.protocol.counters import COUNTERS, combine
from warpgrade.protocol.ledger import LineProfile, Profile, Request, Waste

_ZEROS = {name: 0 for name, counter in COUNTERS.items() if counter.scope == "line"}
_REMEDIES = (
    remedies.uncoalesced,
    remedies.bank_conflicts,
    remedies.divergence,
    remedies.contended_atomics,
    remedies.accidental_float64,
    remedies.spills,
    too_few_threads,
)


def collect(run: Run, resources: KernelInfo) -> Profile:
    work, counted = Work(run, resources), count_lines(run)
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
        tuple(_wastes(work, busy)),
    )


def _launch_counters(work: Work) -> dict[str, float]:
    grid, resources = work.grid, work.resources
    return {
        "hottest_atomics": work.run.machine.hottest_address,
        "registers": resources.registers,
        "shared_bytes": work.run.shared_bytes,
        "local_bytes": resources.local_bytes,
        "spill_bytes": resources.spill_bytes,
        "occupancy": 100 * grid.resident_blocks * grid.warps * WARP / work.card.threads_per_sm,
        "blocks": grid.blocks,
        "threads": grid.blocks * grid.threads,
    }


def _line_shares(work: Work) -> dict[Place | None, float]:
    lines: dict[Place | None, list[Demand]] = defaultdict(list)
    for part in work.parts:
        lines[part.place or work.run.launch.origin].append(part.demand)
    found = shares(work.card, work.grid, list(map(total, lines.values())))
    return dict(zip(lines, found, strict=True))


def _worst_requests(work: Work) -> dict[Place | None, Request]:
    steps, tallies = work.run.program.steps, work.run.program.tallies
    by_cost = sorted((part.index for part in work.accessing), key=lambda i: tallies[i].worst_cost)
    worst = {work.run.place_of(steps[index]): index for index in by_cost}
    return {
        place: worst_request(tallies[index], access)
        for place, index in worst.items()
        if tallies[index].worst_cost and (access := steps[index].access)
    }


def _wastes(work: Work, busy: float) -> Iterator[Waste]:
    """The model is run again without each avoidable cost."""
    for remedy in (remedy for find in _REMEDIES for remedy in find(work)):
        mended = without(work.demand, remedy.spared)
        yield dataclasses.replace(
            remedy.waste,
            seconds=max(busy - busy_seconds(work.card, remedy.grid or work.grid, mended), 0),
            share_at_scale=0 if remedy.grid else _share_at_scale(work, mended),
        )


def _share_at_scale(work: Work, mended: Demand) -> float:
    grid = work.grid
    factor = -(-work.card.sms * grid.resident_blocks // grid.blocks)
    full = dataclasses.replace(
        grid,
        blocks=grid.blocks * factor,
        busiest_share=grid.busiest_share / factor,
        longest_share=grid.longest_share / factor,
    )
    before, after = (busy_seconds(work.card, full, times(d, factor)) for d in (work.demand, mended))
    return max(1 - after / before, 0)
