"""How many times faster than a CPU an answer is. Both sides are modelled, and it never scores."""

from dataclasses import dataclass

from warpgrade.model.cards import Card

CORES = 16
# Round figures for a small server: 3 GHz, two 256-bit multiply-adds a cycle, four memory channels.
_FLOPS_PER_SECOND_OF_A_CORE = 96e9
_BYTES_PER_SECOND_OF_A_CORE = 15e9
_BYTES_PER_SECOND = 100e9


@dataclass(frozen=True)
class CpuGain:
    """How many times faster than a CPU an answer is. Both are modelled, and it is never scored."""

    card: str
    over_one_core: float
    over_all_cores: float


def cpu_gain(moved: int, flops: int, modelled_seconds: float, card: Card) -> CpuGain:
    """Compare with a full-size CPU, so the card's time is scaled back to its real size."""
    seconds = modelled_seconds * card.scale
    one, every = (_least_seconds(moved, flops, cores) / seconds for cores in (1, CORES))
    return CpuGain(card.name, one, every)


def _least_seconds(moved: int, flops: int, cores: int) -> float:
    bandwidth = min(cores * _BYTES_PER_SECOND_OF_A_CORE, _BYTES_PER_SECOND)
    return max(moved / bandwidth, flops / (cores * _FLOPS_PER_SECOND_OF_A_CORE))
