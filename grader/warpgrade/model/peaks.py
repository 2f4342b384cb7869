"""A card's peak bandwidth and arithmetic rate, and an answer's gain over a CPU's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from warpgrade.model.cards import WARP, Card
from warpgrade.protocol.commands import DeviceInfo
from warpgrade.protocol.ledger import Entry

# The driver does not report an SM's float32 lanes. These compute capabilities have 64, and all
# others from 5.0 to 12.1 have 128.
_HALF_WIDTH = ((6, 0), (7, 0), (7, 2), (7, 5), (8, 0))
_TRANSFERS_PER_CLOCK = 2
_FLOPS_PER_MULTIPLY_ADD = 2
_FLOPS_OF_A_PRODUCT = _FLOPS_PER_MULTIPLY_ADD * 16**3
"""Of the unit of work on the tensor pipe, which is one `wmma` product in float16."""
# Nor does it report the tensor cores' rate. These are an SM's dense float16 FLOPs in a cycle.
_TENSOR_FLOPS = {(8, 0): 2048, (8, 7): 2048, (9, 0): 4096, (10, 0): 8192, (10, 3): 8192}
_USUAL_TENSOR_FLOPS = 1024
_INT8_OVER_FLOAT16 = 2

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
    tensor_flops_per_second: float = 0
    """In float16, on tensor cores."""

    @classmethod
    def modelled(cls, card: Card) -> Self:
        products = card.lanes_per_cycle["tensor"] / WARP * card.sms * card.hertz
        return cls(card.dram_bytes_per_second, card.peak_flops, _FLOPS_OF_A_PRODUCT * products)

    @classmethod
    def reported(cls, card: DeviceInfo) -> Self:
        """Work out a real card's peaks. The driver gives clocks in kHz, and the bus in bits."""

        def attribute(name: str) -> int:
            return card.attributes.get(name, 0)

        transfers = _TRANSFERS_PER_CLOCK * 1e3 * attribute("MEMORY_CLOCK_RATE")
        lanes_per_sm = 64 if card.compute_capability in _HALF_WIDTH else 128
        cycles = attribute("MULTIPROCESSOR_COUNT") * 1e3 * attribute("CLOCK_RATE")
        return cls(
            transfers * attribute("GLOBAL_MEMORY_BUS_WIDTH") / 8,
            _FLOPS_PER_MULTIPLY_ADD * lanes_per_sm * cycles,
            _TENSOR_FLOPS.get(card.compute_capability, _USUAL_TENSOR_FLOPS) * cycles,
        )

    def arithmetic(self, launches: Sequence[Entry]) -> float:
        """The peak of the fastest kind of arithmetic that these launches use."""
        if uses_tensor_cores(launch for launch in launches if launch.integer_products):
            return _INT8_OVER_FLOAT16 * self.tensor_flops_per_second
        if uses_tensor_cores(launches):
            return self.tensor_flops_per_second
        return self.flops_per_second


def uses_tensor_cores(launches: Iterable[Entry]) -> bool:
    """By the counters where there are any, and otherwise by what the kernels' modules hold."""
    return any(
        launch.profile.counters.get("tensor_instructions")
        if launch.profile
        else launch.tensor_cores
        for launch in launches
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
