"""The time of one launch, set by the busiest unit, or by latency if too few warps hide it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from warpgrade.model.cards import SECTOR_BYTES, WARP, Card, Pipe
from warpgrade.model.demand import Demand, Unit, total

INSTRUCTION_UNITS: tuple[Unit, ...] = ("issue", *get_args(Pipe))

_OVERLAP = 3
"""Units overlap well but not perfectly, so their times combine as a p-norm with this p."""
_BLOCK_START_CYCLES = 200
"""Cycles from the end of a block to the first instruction of the block that replaces it."""
_ON_THE_SM = ("instructions", "L1 and shared memory", "L2 bandwidth")


@dataclass(frozen=True)
class Grid:
    """How a launch's work is spread."""

    blocks: int
    threads: int
    resident_blocks: int
    """How many blocks fit on one SM at once."""
    has_barriers: bool = False
    busiest_share: float = 0.0
    """The busiest block's share of all instructions."""
    longest_share: float = 0.0
    """The longest block's share of all latency."""
    exposed: Mapping[Unit, float] = field(default_factory=dict)
    """For each of `INSTRUCTION_UNITS`, the share of L2's time that its work does not cover."""

    @property
    def warps(self) -> int:
        return -(-self.threads // WARP)


def instruction_cycles(card: Card, demand: Demand) -> dict[Unit, float]:
    """The cycles that one SM's issue slots, and each of its pipes, take for the demand."""
    cycles: dict[Unit, float] = {"issue": demand.get("issue", 0) / card.issues_per_cycle}
    for pipe, lanes in card.lanes_per_cycle.items():
        cycles[pipe] = demand.get(pipe, 0) * WARP / lanes
    return cycles


def _busiest_sm(card: Card, grid: Grid) -> tuple[int, float]:
    """Its blocks and its share of the work. It may have one block more, or a longer one."""
    most_blocks = -(-grid.blocks // card.sms)
    return most_blocks, max(most_blocks / grid.blocks, grid.busiest_share)


def _limits(card: Card, grid: Grid, demand: Demand) -> dict[str, float]:
    """The cycles that each part of the card would take if it alone set the pace."""
    most_blocks, share = _busiest_sm(card, grid)
    waves = -(-most_blocks // grid.resident_blocks)
    need = demand.get
    return {
        "instructions": max(instruction_cycles(card, demand).values()) * share,
        "L1 and shared memory": need("l1", 0) * share,
        "L2 bandwidth": need("l2", 0) * SECTOR_BYTES / card.l2_bytes_per_cycle * share,
        "latency": need("latency", 0) * max(waves / grid.blocks, grid.longest_share)
        + waves * _BLOCK_START_CYCLES,
        "DRAM bandwidth": need("dram", 0) * SECTOR_BYTES / card.dram_bytes_per_second * card.hertz,
        # A whole card does one of each of these in a cycle, however many SMs it has.
        "atomics on one address": need("atomics", 0) / card.scale,
        "starting blocks": grid.blocks / card.scale,
    }


def _norm(values: Sequence[float], order: float = _OVERLAP) -> float:
    return float(sum(max(value, 0) ** order for value in values) ** (1 / order))


def _in_turn(card: Card, grid: Grid, demand: Demand, l2_cycles: float, independent: int) -> float:
    """The cycles for instructions and for the tiles that a block waits for with nothing to do.

    One block takes the sum of the two, and five overlap them as well as any units overlap. Each
    unit is taken on its own, so that work on an idle one hides nothing for the busiest.
    """
    order, (_, share) = min((independent + 1) / 2, _OVERLAP), _busiest_sm(card, grid)
    return max(
        _norm([cycles * share, l2_cycles * grid.exposed.get(unit, 0)], order)
        for unit, cycles in instruction_cycles(card, demand).items()
    )


def busy_seconds(card: Card, grid: Grid, demand: Demand) -> float:
    """The launch's time, without the fixed overhead of launching."""
    limits = _limits(card, grid, demand)
    instructions, l1, l2 = (limits.pop(name) for name in _ON_THE_SM)
    # Warps that meet at barriers wait together, so a block alone on its SM hides nothing.
    sharers = min(grid.resident_blocks, -(-grid.blocks // card.sms))
    independent = sharers * (1 if grid.has_barriers else grid.warps)
    in_turn = _in_turn(card, grid, demand, l2, independent)
    working = max(_norm([instructions, l1, l2]), _norm([in_turn, l1]))
    on_the_sm = _norm([working, limits.pop("latency")], min(independent, _OVERLAP))
    return _norm([on_the_sm, *limits.values()]) / card.hertz


def limiter(card: Card, grid: Grid, demand: Demand) -> str:
    """Name the part of the card that limits the launch most."""
    limits = _limits(card, grid, demand)
    return max(limits, key=limits.__getitem__)


def shares(card: Card, grid: Grid, parts: Sequence[Demand]) -> list[float]:
    """Each part's share of the time: its use of each unit, weighted by how busy the unit is."""
    idle = _limits(card, grid, {})
    weights = [0.0] * len(parts)
    uses = [_limits(card, grid, part) for part in parts]
    for name, cycles in _limits(card, grid, total(parts)).items():
        own = [max(use[name] - idle[name], 0) for use in uses]
        each = cycles**_OVERLAP / (sum(own) or 1)
        weights = [weight + used * each for weight, used in zip(weights, own, strict=True)]
    whole = sum(weights) or 1
    return [weight / whole for weight in weights]
