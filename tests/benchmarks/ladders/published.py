"""Each ladder: its published figures, and kernels of our own that take the same steps."""

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from tests.benchmarks.ladders.rig import FOLDER, Rig

TOLERANCE = 2


@dataclass(frozen=True)
class Step:
    before: str
    after: str
    published: float
    """How many times faster the step makes it."""
    modelled: float
    order_only: bool
    size_only: bool

    @property
    def in_order(self):
        return round(self.modelled, 2) != 1 and (self.modelled > 1) == (self.published > 1)

    @property
    def close(self):
        return 1 / TOLERANCE <= self.modelled / self.published <= TOLERANCE

    @property
    def met(self):
        return (self.in_order or self.size_only) and (self.close or self.order_only)


@dataclass(frozen=True)
class Ladder:
    title: str
    speeds: dict[str, float]
    """The published figure for each rung, in any unit in which more is faster."""
    costs: Callable[[], Iterator[float]]
    """Gives the model's figure for each rung, and checks every kernel's answer on the way."""
    order_only: bool = False
    ties: tuple[str, ...] = ()
    """The rungs that the model cannot tell from the one before. The docs list them as misses."""

    def steps(self):
        rungs = zip(self.speeds.items(), self.costs(), strict=True)
        return [
            Step(before, after, fast / slow, dear / cheap, self.order_only, after in self.ties)
            for ((before, slow), dear), ((after, fast), cheap) in itertools.pairwise(rungs)
        ]


def _rig(card, name):
    return Rig(card, (FOLDER / f"{name}.cu").read_text())


def _small_integers(*shape):
    return np.random.default_rng(0).integers(0, 8, shape).astype(np.float32)


def sgemm():
    rig, (m, n, k) = _rig("a6000", "sgemm"), (1024, 512, 512)
    a, b = _small_integers(m, k), _small_integers(k, n)
    for kernel, side, threads in (
        ("naive", 32, 1024),
        ("coalesced", 32, 1024),
        ("shared_tiles", 32, 1024),
        ("register_columns", 64, 512),
        ("register_squares", 128, 256),
        ("vector_loads", 128, 256),
    ):
        c = np.ones((m, n), np.float32)
        profile = rig.launch(kernel, (n // side, m // side), threads, a, b, c, n, k, 2.0, 3.0)
        np.testing.assert_array_equal(c, 2 * a @ b + 3)
        yield profile.modelled_seconds


def _tensor_cores(card, sizes, result, rungs):
    """Each rung is a kernel, its tile's side, its threads, and the KiB that its stages take."""
    source = f"#define {card.upper()}\n" + (FOLDER / "tensor_cores.cu").read_text()
    rig, (m, n, k) = Rig(card, source, target=80), sizes
    a, b = _small_integers(m, k), _small_integers(k, n)
    expected = (a @ b).astype(result)
    for kernel, side, threads, kib in rungs:
        left, right = (x.astype(np.float16, order="C") for x in (a, b.T if kib else b))
        c, grid = np.zeros_like(expected), (n // side, m // side)
        profile = rig.launch(kernel, grid, threads, left, right, c, n, k, shared_bytes=kib * 2**10)
        np.testing.assert_array_equal(c, expected)
        yield profile.modelled_seconds


def tensor_cores_a100():
    stages = {"vector_loads": 32, "async_copies": 32, "padded": 36, "swizzled": 32}
    stages |= {"wide_ldmatrix": 32, "two_stages": 64}
    rungs = [(kernel, 128, 128, kib) for kernel, kib in stages.items()]
    # B fits in L2 and both do not, as published. Each SM gets whole waves of 2, 3 or 4 blocks.
    return _tensor_cores("a100", (3072, 1024, 2048), np.float16, rungs)


def tensor_cores_rtx4090():
    rungs = [
        ("naive", 32, 256, 0),
        ("warp_tiles", 64, 256, 0),
        ("swizzled", 64, 256, 8),
        ("kept_fragments", 64, 256, 8),
        ("three_stages", 64, 256, 24),
        ("larger_tiles", 128, 256, 48),
    ]
    return _tensor_cores("rtx4090", (1024, 1024, 1024), np.float32, rungs)


def transpose(card):
    rig, n = _rig(card, "transpose"), 1024
    a = _small_integers(n, n)
    for kernel in ("copy", "naive", "tiled", "padded"):
        out = np.zeros_like(a)
        profile = rig.launch(kernel, (n // 32, n // 32), (32, 8), a, out, n)
        np.testing.assert_array_equal(out, a if kernel == "copy" else a.T)
        yield profile.modelled_seconds


def reduction():
    rig, n = _rig("g80", "reduction"), 2**20
    x = _small_integers(n).astype(np.int32)
    trees = dict.fromkeys(("divergent", "bank_conflicts", "sequential"), n // 128)
    for kernel, blocks in (trees | {"add_on_load": n // 256, "many_elements": 64}).items():
        out = np.zeros(blocks, np.int32)
        profile = rig.launch(kernel, blocks, 128, x, out, n)
        assert out.sum() == x.sum()
        yield profile.modelled_seconds


def histogram():
    rig, n = _rig("rtx3070ti", "histogram"), 2**20
    for kernel in ("global_atomics", "shared_bins"):
        counts = np.zeros(512, np.int32)
        profile = rig.launch(kernel, n // 512, 512, np.zeros(n, np.int32), counts)
        assert counts[0] == counts.sum() == n
        yield profile.modelled_seconds


def access():
    rig, n = _rig("h100", "access"), 2**14
    for stride in (32, 1):
        x, out = _small_integers(n * stride), np.zeros(n, np.float32)
        counters = rig.launch("gather", n // 256, 256, x, out, stride).counters
        np.testing.assert_array_equal(out, x[::stride])
        yield counters["global_load_sectors"] / counters["global_load_requests"]


def transfers():
    rig = _rig("nvs4200m", "access")
    return (rig.upload_seconds(2**24, pinned) for pinned in (False, True))


def _rates(times):
    return {name: 1 / time for name, time in times.items()}


LADDERS = {
    "sgemm": Ladder(
        "SGEMM, A6000",
        {
            "naive": 309,
            "coalesced": 1987,
            "shared tiles": 2980,
            "1D register tiles": 8475,
            "2D register tiles": 15972,
            "vector loads": 18237,
        },
        sgemm,
    ),
    "tensor-cores-a100": Ladder(
        "Tensor cores, A100",
        {
            "vector loads": 59.92,
            "`cp.async`": 64.94,
            "padded": 166.78,
            "swizzled": 190.94,
            "wider `ldmatrix`": 160.42,
            "two stages": 220.77,
        },
        tensor_cores_a100,
        ties=("swizzled", "wider `ldmatrix`"),
    ),
    "tensor-cores-rtx4090": Ladder(
        "Tensor cores, RTX 4090",
        {
            "naive": 29.4,
            "warp tiles": 57.3,
            "swizzled": 127.3,
            "kept fragments": 133.4,
            "three stages": 137.4,
            "larger tiles": 153.6,
        },
        tensor_cores_rtx4090,
    ),
    "transpose-m2050": Ladder(
        "Transpose, M2050",
        {"copy": 105, "naive": 19, "tiled": 51, "padded": 100},
        functools.partial(transpose, "m2050"),
    ),
    "transpose-k20c": Ladder(
        "Transpose, K20c",
        {"copy": 136, "naive": 55, "tiled": 98, "padded": 144},
        functools.partial(transpose, "k20c"),
    ),
    "reduction": Ladder(
        "Reduction, G80",
        _rates(
            {
                "divergent": 8.05,
                "bank conflicts": 3.46,
                "sequential": 1.72,
                "add on load": 0.97,
                "many elements": 0.27,
            }
        ),
        reduction,
        order_only=True,
    ),
    "histogram": Ladder(
        "Histogram, RTX 3070 Ti", _rates({"global atomics": 9.12, "shared bins": 0.37}), histogram
    ),
    "access": Ladder("Sectors, GH200", _rates({"strided": 32, "coalesced": 4}), access),
    "transfers": Ladder("Copies, NVS 4200M", {"pageable": 2.3, "pinned": 5.8}, transfers),
}


def row(ladder, step):
    """One row of the Markdown table in the docs."""
    verdict = "yes" if step.close else "no"
    return (
        f"| {ladder.title} | {step.before} to {step.after} | {step.published:.2f} "
        f"| {step.modelled:.2f} | {'yes' if step.in_order else 'no'} | {verdict} |"
    )
