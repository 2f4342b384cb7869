"""What each source line costs, over all launches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from warpgrade.findings import Place
from warpgrade.protocol.counters import COUNTERS, combine
from warpgrade.protocol.ledger import Entry, LineProfile, Request


@dataclass(frozen=True)
class CounterValue:
    name: str
    value: float
    description: str


@dataclass(frozen=True)
class LineCost:
    seconds: float
    share: float
    """The line's share of the modelled time of all kernels."""
    counters: Mapping[str, float]
    worst_request: Request | None

    @property
    def counter_values(self) -> tuple[CounterValue, ...]:
        return counter_values(self.counters)


def counter_values(counters: Mapping[str, float]) -> tuple[CounterValue, ...]:
    """The documented counters that are not zero."""
    return tuple(
        CounterValue(name, counters[name], counter.description.replace("`", ""))
        for name, counter in COUNTERS.items()
        if counters.get(name)
    )


def line_costs(launches: Iterable[Entry]) -> dict[Place, LineCost]:
    profiles = [entry.profile for entry in launches if entry.profile]
    total = sum(profile.modelled_seconds for profile in profiles)
    by_place: dict[Place, list[LineProfile]] = defaultdict(list)
    for line in (line for profile in profiles for line in profile.lines):
        if line.place:
            by_place[line.place].append(line)
    costs = {}
    for place, lines in by_place.items():
        seconds = sum(line.modelled_seconds for line in lines)
        requests = [line.worst_request for line in lines if line.worst_request]
        worst = max(requests, key=lambda request: request.cost, default=None)
        counters = combine(line.counters for line in lines)
        costs[place] = LineCost(seconds, seconds / total if total else 0, counters, worst)
    return costs
