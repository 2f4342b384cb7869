"""Measures the speed of copies and of a matrix product."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

REPEATS = 5
_TOLERANCE = 0.01
"""Loose enough for float16. It only has to catch a product that was never computed."""


@dataclass(frozen=True)
class Bandwidths:
    """Copy speeds, in bytes a second."""

    pageable_up: float
    pageable_down: float
    pinned_up: float
    pinned_down: float
    on_device: float


def time_copies(mebibytes: str) -> Bandwidths:
    """Time each kind of copy by the card's own clock."""
    import numpy as np

    from warpgrade.device.cuda.driver import Card, call, cu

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


class NoCublas(Exception):
    """cuBLAS is not installed."""


@dataclass(frozen=True)
class Rate:
    flops: float
    """Operations a second. A multiply-add counts as two."""


def time_matmul(where: str, dtype: str, side: str) -> Rate:
    """Time a product of square matrices, with NumPy on the CPU or cuBLAS on the card."""
    import numpy as np

    size = int(side)
    a, b = np.random.default_rng(0).random((2, size, size), np.float32).astype(dtype)
    if where == "card":
        seconds, last_row = _on_card(a, b)
    else:
        out = np.empty_like(a)
        seconds, last_row = _median_seconds(lambda: np.matmul(a, b, out=out)), out[-1]
    if not np.allclose(last_row, a[-1].astype("f4") @ b.astype("f4"), rtol=_TOLERANCE):
        raise ArithmeticError("the product came out wrong")
    return Rate(2 * size**3 / seconds)


def _on_card(a: Any, b: Any) -> tuple[float, Any]:
    import cupy
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    try:
        load_nvidia_dynamic_lib("cublas")
    except DynamicLibNotFoundError as error:
        raise NoCublas("cuBLAS is not installed") from error
    a, b = cupy.asarray(a), cupy.asarray(b)
    out = cupy.zeros_like(a)

    def multiply() -> None:
        cupy.matmul(a, b, out=out)
        cupy.cuda.Device().synchronize()

    return _median_seconds(multiply), out[-1].get()


def _median_seconds(action: Callable[[], object]) -> float:
    """The median time of `action`, leaving out the first run, which loads and compiles."""
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])
