"""A card's peak bandwidth and arithmetic rate, and an answer's gain over a CPU's."""

from dataclasses import dataclass
from typing import Self

from warpgrade.model.cards import Card
from warpgrade.protocol.commands import DeviceInfo

# The driver does not report an SM's float32 lanes. These compute capabilities have 64, and all
# others from 5.0 to 12.1 have 128.
_HALF_WIDTH = ((6, 0), (7, 0), (7, 2), (7, 5), (8, 0))
_TRANSFERS_PER_CLOCK = 2
_FLOPS_PER_MULTIPLY_ADD = 2

CORES = 16
# The CPU is a small server: 3 GHz, two 256-bit multiply-adds a cycle, four memory channels.
_FLOPS_PER_SECOND_OF_A_CORE = 96e9
_BYTES_PER_SECOND_OF_A_CORE = 15e9
_BYTES_PER_SECOND = 100e9


@dataclass(frozen=True)
class Peaks:
    """The most that a card can move and compute in a second. An unknown rate is 0."""

    bytes_per_second: float
    flops_per_second: float
    """In float32, without tensor cores."""

    @classmethod
    def modelled(cls, card: Card) -> Self:
        return cls(card.dram_bytes_per_second, card.peak_flops)

    @classmethod
    def reported(cls, card: DeviceInfo) -> Self:
        """Work out a real card's peaks. The driver gives clocks in kHz, and the bus in bits."""

        def attribute(name: str) -> int:
            return card.attributes.get(name, 0)

        transfers = _TRANSFERS_PER_CLOCK * 1e3 * attribute("MEMORY_CLOCK_RATE")
        lanes_per_sm = 64 if card.compute_capability in _HALF_WIDTH else 128
        lanes = lanes_per_sm * attribute("MULTIPROCESSOR_COUNT")
        return cls(
            transfers * attribute("GLOBAL_MEMORY_BUS_WIDTH") / 8,
            _FLOPS_PER_MULTIPLY_ADD * lanes * 1e3 * attribute("CLOCK_RATE"),
        )


@dataclass(frozen=True)
class CpuGain:
    """How many times faster than a CPU an answer is. Both are modelled, and it is never scored."""

    card: str
    over_one_core: float
    over_all_cores: float


def cpu_gain(moved: int, flops: int, modelled_seconds: float, card: Card) -> CpuGain:
    """Compare with a full-size CPU, so the card's time is scaled back to its real size."""
    seconds = modelled_seconds * card.scale
    one, every = (_cpu_seconds(moved, flops, cores) / seconds for cores in (1, CORES))
    return CpuGain(card.name, one, every)


def _cpu_seconds(moved: int, flops: int, cores: int) -> float:
    bandwidth = min(cores * _BYTES_PER_SECOND_OF_A_CORE, _BYTES_PER_SECOND)
    return max(moved / bandwidth, flops / (cores * _FLOPS_PER_SECOND_OF_A_CORE))
