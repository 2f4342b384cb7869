"""How near the kernels come to the two limits of the card: memory bandwidth and arithmetic."""

import math
from dataclasses import dataclass

from warpgrade.model.cards import load_card
from warpgrade.model.peaks import Peaks, uses_tensor_cores
from warpgrade.protocol.ledger import Ledger


@dataclass(frozen=True)
class Point:
    """All kernels of one program. Rates are shares of the peak, since the card is scaled down."""

    name: str
    intensity: float
    """FLOPs per byte of DRAM traffic, or 0 if either is zero."""
    arithmetic: float
    bandwidth: float
    dram_bytes: float


@dataclass(frozen=True)
class LogAxis:
    """A logarithmic axis from `10**low` to `10**high`."""

    low: int
    high: int

    @classmethod
    def around(cls, values: list[float]) -> "LogAxis":
        # The margin keeps a marker and its label off the frame.
        return cls(math.floor(math.log10(min(values) / 1.5)), math.ceil(math.log10(max(values))))

    @property
    def ticks(self) -> list[float]:
        step = math.ceil((self.high - self.low) / 5)
        return [10.0**power for power in range(self.high, self.low - 1, -step)]

    def at(self, value: float) -> float:
        """The position of `value`, from 0 at the low end to 1 at the high end."""
        return (math.log10(value) - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Plot:
    x_axis: LogAxis
    y_axis: LogAxis
    ridge: float
    """The intensity at which the two limits meet."""
    slope_start: float
    """The intensity at which the sloping limit enters the frame."""


@dataclass(frozen=True)
class Roofline:
    card: str
    on_tensor_cores: bool
    """Whether the roof is the tensor cores' peak, as it is if either program uses them."""
    points: tuple[Point, ...]
    """The submission, then the reference."""
    plot: Plot | None
    """None if the submission's intensity is 0, as for a pure copy, which log axes cannot show."""


def roofline(ledger: Ledger, reference: Ledger | None, card_name: str) -> Roofline | None:
    card = load_card(card_name)
    peaks = Peaks.modelled(card)
    launches = (*ledger.launches, *(reference.launches if reference else ()))
    tensor = uses_tensor_cores(launches)
    roof = Peaks(peaks.bytes_per_second, peaks.arithmetic(launches))
    yours = _point("Yours", ledger, roof)
    if yours is None:
        return None
    theirs = _point("Reference", reference, roof) if reference else None
    points = (yours, theirs) if theirs else (yours,)
    return Roofline(card.name, tensor, points, _plot(points, roof) if yours.intensity else None)


def _point(name: str, ledger: Ledger, roof: Peaks) -> Point | None:
    seconds = sum(entry.profile.modelled_seconds for entry in ledger.launches if entry.profile)
    if not seconds:
        return None
    flops, moved = ledger.counters.get("flops", 0), ledger.counters.get("dram_bytes", 0)
    return Point(
        name,
        intensity=flops / moved if moved else 0,
        arithmetic=flops / seconds / roof.flops_per_second,
        bandwidth=moved / seconds / roof.bytes_per_second,
        dram_bytes=moved,
    )


def _plot(points: tuple[Point, ...], roof: Peaks) -> Plot:
    ridge = roof.flops_per_second / roof.bytes_per_second
    placed = [point for point in points if point.intensity]
    x_axis = LogAxis.around([ridge / 5, ridge * 3, *(point.intensity * 1.2 for point in placed)])
    y_axis = LogAxis.around([1, 0.2, *(point.arithmetic for point in placed)])
    return Plot(x_axis, y_axis, ridge, slope_start=max(10.0**x_axis.low, ridge * 10.0**y_axis.low))
