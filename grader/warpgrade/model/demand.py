"""How much work instructions and memory requests give to each unit of a card."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from warpgrade.model.cards import WARP, Card, Pipe

Unit = Pipe | Literal["issue", "l1", "l2", "dram", "atomics", "latency"]

Demand = Mapping[Unit, float]
"""Each pipe, and `issue`, counts machine instructions of whole warps. `l1` counts cycles of the
path to L1 and shared memory, `l2` and `dram` sectors, and `atomics` turns at the busiest address.
`latency` counts the cycles that blocks would take with the card to themselves."""

Verb = Literal["load", "store", "atomic"]
Update = Literal["native", "increment", "loop"]
"""How a shared atomic runs: natively in the banks, as a count of lanes, or as a CAS loop."""

SECTORS_PER_LINE = 4
SHARED_CYCLES = 24
_CYCLES_PER_TURN = 2
"""Cycles of the shared memory banks for each update of one address."""
_SWAP_ROUND: Demand = {"issue": 5, "float32": 1, "integer": 1}
"""One round of a compare-and-swap loop: a load, an addition, the swap, a comparison, a branch."""


def total(demands: Iterable[Demand]) -> dict[Unit, float]:
    summed: dict[Unit, float] = {}
    for demand in demands:
        for unit, amount in demand.items():
            summed[unit] = summed.get(unit, 0) + amount
    return summed


def times(demand: Demand, factor: float) -> dict[Unit, float]:
    return {unit: amount * factor for unit, amount in demand.items()}


def without(demand: Demand, part: Demand) -> dict[Unit, float]:
    """Subtract `part`. An amount can be negative, as when a fix moves work to another unit."""
    return total([demand, times(part, -1)])


@dataclass(frozen=True)
class Traffic:
    """The requests of one memory instruction. Estimated or hypothetical counts may be fractions."""

    space: Literal["global", "shared", "local", "constant"]
    verb: Verb
    requests: float
    passes: float
    """Passes through L1: one for each 128-byte line, or for each round of the banks."""
    fewest_passes: float = 0
    sectors: float = 0
    fewest_sectors: float = 0
    l2_sectors: float = 0
    dram_sectors: float = 0
    turns: float = 0
    """Serial atomic updates: at the busiest address if global, at each request's if shared."""
    update: Update = "native"
    bypasses_l1: bool = False
    """Whether it goes from L2 straight to shared memory, whose store is counted on its own."""


def demand_of(card: Card, traffic: Traffic, warps: int) -> Demand:
    """The demand of `traffic`, in blocks of `warps` warps.

    Its `latency` holds only the cycles that the virtual GPU's own clock does not count.
    """
    if traffic.space == "shared" and traffic.verb == "atomic":
        return _shared_atomic(card, traffic, warps)
    l2_turns = traffic.l2_sectors
    if traffic.verb == "atomic":
        l2_turns += traffic.sectors
    elif traffic.verb == "store":
        # Part of a sector cannot be written alone: L2 reads it, merges it and writes it back.
        l2_turns += 2 * (traffic.sectors - traffic.fewest_sectors)
    misses = traffic.l2_sectors / SECTORS_PER_LINE if traffic.space == "local" else 0
    l1_cycles = _l1_cycles(card, traffic.requests, traffic.passes)
    if traffic.bypasses_l1:
        l1_cycles = _l1_cycles(card, 0, traffic.passes - traffic.fewest_passes)
    return {
        "l1": l1_cycles,
        "l2": l2_turns,
        "dram": traffic.dram_sectors,
        "atomics": traffic.turns,
        "latency": (traffic.passes - traffic.requests + misses * card.l2_cycles / 2) / warps,
    }


def _l1_cycles(card: Card, requests: float, passes: float) -> float:
    return max(requests * WARP / card.lanes_per_cycle["memory"], passes / card.passes_per_cycle)


def _shared_atomic(card: Card, traffic: Traffic, warps: int) -> Demand:
    requests, passes = traffic.requests, traffic.passes
    waits = max(traffic.turns - requests, 0)
    if traffic.update == "increment" and card.compute_capability >= (8, 0):
        waits = 0
    if traffic.update != "loop":
        return {"l1": _l1_cycles(card, requests, passes + waits * _CYCLES_PER_TURN)}
    # Of the lanes that want one address, one succeeds in each round.
    rounds = requests + waits
    memory: Demand = {
        "l1": _l1_cycles(card, 2 * rounds, (1 + _CYCLES_PER_TURN) * (passes + waits)),
        "latency": rounds * 3 * SHARED_CYCLES / warps,
    }
    return total([times(_SWAP_ROUND, rounds), memory])


def local_traffic(card: Card, requests: float, sectors: float, bytes_per_sm: float) -> Traffic:
    """Estimate local memory's traffic, from how much of the threads' data each cache holds."""

    def missing(cache_bytes: float) -> float:
        return sectors * max(1 - cache_bytes / max(bytes_per_sm, 1), 0)

    passes = max(sectors / SECTORS_PER_LINE, requests)
    l2, dram = missing(card.l1_bytes), missing(card.l1_bytes + card.l2_bytes / card.sms)
    return Traffic("local", "load", requests, passes, l2_sectors=l2, dram_sectors=dram)
