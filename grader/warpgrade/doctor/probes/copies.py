"""Measures the speed of copies and of a matrix product."""

import statistics
from dataclasses import dataclass
from typing import Any

REPEATS = 5


@dataclass(frozen=True)
class Bandwidths:
    """Copy speeds, in bytes a second."""

    pageable_up: float
    pageable_down: float
    pinned_up: float
    pinned_down: float
    on_device: float


def probe(mebibytes: str) -> Bandwidths:
    """Time each kind of copy by the card's own clock."""
    import numpy as np

    from warpgrade.device.cuda.card import Card
    from warpgrade.device.cuda.driver import call, cu

    card, size = Card(), int(mebibytes) * 2**20
    array = np.ones(size, np.uint8)
    pageable, pinned = array.ctypes.data, call(cu.cuMemHostAlloc, size, 0)
    first, second = call(cu.cuMemAlloc, size), call(cu.cuMemAlloc, size)
    start, end = call(cu.cuEventCreate, 0), call(cu.cuEventCreate, 0)

    def seconds(copy: Any, target: Any, source: Any) -> float:
        call(cu.cuEventRecord, start, card.stream)
        call(copy, target, source, size, card.stream)
        call(cu.cuEventRecord, end, card.stream)
        card.finish()
        return float(call(cu.cuEventElapsedTime, start, end)) / 1000

    def bandwidth(*copy: Any) -> float:
        seconds(*copy)
        return size / statistics.median(seconds(*copy) for _ in range(REPEATS))

    return Bandwidths(
        bandwidth(cu.cuMemcpyHtoDAsync, first, pageable),
        bandwidth(cu.cuMemcpyDtoHAsync, pageable, first),
        bandwidth(cu.cuMemcpyHtoDAsync, first, pinned),
        bandwidth(cu.cuMemcpyDtoHAsync, pinned, first),
        bandwidth(cu.cuMemcpyDtoDAsync, second, first),
    )
