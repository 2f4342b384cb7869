"""The problems: their data, a plain compiled loop for each, and an OpenCL version."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from warpgrade.exercise.catalogue import find_exercise

KERNELS = Path(__file__).with_name("kernels")
TABLE = 2**16
"""The size of what a gather reads. It is fixed, so that caches do not decide how time grows."""


@dataclass(frozen=True)
class Workload:
    name: str
    """Of a file in `KERNELS`, or else of an exercise, whose reference is run."""
    arguments: Callable
    """Makes the arrays for `solve` from a size. The last one is the output."""
    loop: Callable
    opencl: str
    """The reference's algorithm, as a kernel `k` of the same arrays and the size."""
    launch: Callable
    """Gives OpenCL's global and local sizes for a size."""
    size: int
    rival_size: int
    """A size small enough for the simulator and Oclgrind, at which they are compared."""
    power: int = 1
    """The work grows as this power of the size."""
    most: float = 1e9
    """The target for its time with checks on, over the loop's."""

    @property
    def source(self):
        own = KERNELS / self.name
        return own if own.is_file() else find_exercise(self.name).reference

    @property
    def suits_simulator(self):
        """Numba's simulator has no C++ and no shuffles."""
        return self.source.suffix == ".py" and "shfl_" not in self.source.read_text()


def floats(*shape):
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def integers(size, limit):
    return np.random.default_rng(0).integers(limit, size=size, dtype=np.int32)


def zeros(shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def matmul(a, b, out):
    for row in range(a.shape[0]):
        for col in range(b.shape[1]):
            total = np.float32(0)
            for k in range(a.shape[1]):
                total += a[row, k] * b[k, col]
            out[row, col] = total


def add(a, b, out):
    for i in range(out.size):
        out[i] = a[i] + b[i]


def total(x, out):
    running = np.float32(0)
    for value in x:
        running += value
    out[0] = running


def histogram(values, counts):
    for value in values:
        counts[value] += 1


def update(x, y):
    for i in range(y.size):
        y[i] += np.float32(2) * x[i]


def smooth(x, out):
    for i in range(out.size):
        window = np.float32(0)
        for j in range(max(i - 8, 0), min(i + 9, x.size)):
            window += x[j]
        out[i] = window / np.float32(17)


def gather(x, places, out):
    for i in range(out.size):
        out[i] = x[places[i]]


def scan(x, out):
    running = np.int32(0)
    for i in range(out.size):
        running += x[i]
        out[i] = running


def heat(before, after):
    for row in range(1, len(after) - 1):
        for col in range(1, len(after) - 1):
            sides = before[row, col - 1] + before[row, col + 1]
            after[row, col] = np.float32(0.25) * (
                sides + before[row - 1, col] + before[row + 1, col]
            )


MATMUL = """kernel void k(global float* a, global float* b, global float* out, int n) {
    local float s[16][16], t[16][16];
    int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    float total = 0;
    for (int start = 0; start < n; start += 16) {
        s[y][x] = a[row * n + start + x]; t[y][x] = b[(start + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 16; i++) total += s[y][i] * t[i][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[row * n + col] = total;
}"""
ADD = """kernel void k(global float* a, global float* b, global float* out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = a[i] + b[i];
}"""
# OpenCL 1.2 has no atomic for floats, so each group's sum is exchanged into the output instead.
TOTAL = """kernel void k(global float* x, global float* out, int n) {
    local float sums[256];
    int t = get_local_id(0);
    float total = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) total += x[i];
    sums[t] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 128; step > 0; step /= 2) {
        if (t < step) sums[t] += sums[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) atomic_xchg(out, sums[0]);
}"""
HISTOGRAM = """kernel void k(global int* values, global int* counts, int n) {
    local int bins[256];
    int t = get_local_id(0);
    bins[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(bins + values[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(counts + t, bins[t]);
}"""
UPDATE = """kernel void k(global float* x, global float* y, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += 2 * x[i];
}"""
SMOOTH = """kernel void k(global float* x, global float* out, int n) {
    local float tile[272];
    int t = get_local_id(0), first = get_group_id(0) * 256;
    for (int j = t; j < 272; j += 256) {
        int i = first - 8 + j;
        tile[j] = i >= 0 && i < n ? x[i] : 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float window = 0;
    for (int j = 0; j < 17; j++) window += tile[t + j];
    if (first + t < n) out[first + t] = window / 17;
}"""
GATHER = """kernel void k(global float* x, global int* places, global float* out, int n) {
    int i = get_global_id(0);
    if (i < n) out[i] = x[places[i]];
}"""
# OpenCL 1.2 has no shuffles. This is only the first of the reference's passes, so it errs low.
SCAN = """kernel void k(global int* x, global int* out, int n) {
    local int sums[256];
    int t = get_local_id(0), i = get_global_id(0);
    sums[t] = i < n ? x[i] : 0;
    for (int step = 1; step < 256; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int below = t >= step ? sums[t - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[t] += below;
    }
    if (i < n) out[i] = sums[t];
}"""
HEAT = """kernel void k(global float* before, global float* after, int n) {
    int col = get_global_id(0), row = get_global_id(1), i = row * n + col;
    if (row > 0 && row < n - 1 && col > 0 && col < n - 1)
        after[i] = 0.25f * (before[i - 1] + before[i + 1] + before[i - n] + before[i + n]);
}"""


def flat(name, arguments, loop, opencl, rival_size=2**14, **more):
    launch = lambda n: ((n, 1, 1), (256, 1, 1))  # noqa: E731
    return Workload(name, arguments, loop, opencl, launch, 2**22, rival_size, **more)


WORKLOADS = [
    Workload(
        "matmul",
        lambda n: (floats(n, n), floats(n, n), zeros((n, n))),
        matmul,
        MATMUL,
        lambda n: ((n, n, 1), (16, 16, 1)),
        size=320,
        rival_size=96,
        power=3,
        most=7,
    ),
    flat("vector-add", lambda n: (floats(n), floats(n), zeros(n)), add, ADD, rival_size=2**16),
    flat("in_place.py", lambda n: (floats(n), zeros(n)), update, UPDATE, rival_size=2**16, most=30),
    flat("reduce-sum", lambda n: (floats(n), zeros(1)), total, TOTAL),
    flat(
        "histogram",
        lambda n: (integers(n, 256), zeros(256, np.int32)),
        histogram,
        HISTOGRAM,
        most=12,
    ),
    flat("stencil", lambda n: (floats(n), zeros(n)), smooth, SMOOTH),
    flat("gather.py", lambda n: (floats(TABLE), integers(n, TABLE), zeros(n)), gather, GATHER),
    flat("prefix-sum", lambda n: (integers(n, 100), zeros(n, np.int32)), scan, SCAN),
    Workload(
        "heat.cu",
        lambda n: (floats(n, n), zeros((n, n))),
        heat,
        HEAT,
        lambda n: ((-(-n // 16) * 16,) * 2 + (1,), (16, 16, 1)),
        size=2000,
        rival_size=192,
        power=2,
    ),
]
