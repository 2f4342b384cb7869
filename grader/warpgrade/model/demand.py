"""How much work instructions and memory requests give to each unit of a card."""

from collections.abc import Iterable, Mapping
from typing import Literal

Pipe = Literal["integer", "float16", "float32", "float64", "special", "tensor", "memory", "barrier"]
Unit = Pipe | Literal["issue", "l1", "l2", "dram", "atomics", "latency"]

Demand = Mapping[Unit, float]
"""Each pipe, and `issue`, counts machine instructions of whole warps. `l1` counts cycles of the
path to L1 and shared memory, `l2` and `dram` sectors, and `atomics` turns at the busiest address.
`latency` counts the cycles that blocks would take with the card to themselves."""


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
