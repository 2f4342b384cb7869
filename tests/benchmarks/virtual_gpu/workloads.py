"""The four problems: their data, a plain compiled loop for each, and an OpenCL version."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Workload:
    exercise: str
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


def floats(*shape):
    return np.random.default_rng(0).random(shape, dtype=np.float32)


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

WORKLOADS = [
    Workload(
        "matmul",
        lambda n: (floats(n, n), floats(n, n), np.zeros((n, n), np.float32)),
        matmul,
        MATMUL,
        lambda n: ((n, n, 1), (16, 16, 1)),
        size=320,
        rival_size=96,
        power=3,
    ),
    Workload(
        "vector-add",
        lambda n: (floats(n), floats(n), np.zeros(n, np.float32)),
        add,
        ADD,
        lambda n: ((n, 1, 1), (256, 1, 1)),
        size=2**22,
        rival_size=2**16,
    ),
    Workload(
        "reduce-sum",
        lambda n: (floats(n), np.zeros(1, np.float32)),
        total,
        TOTAL,
        lambda n: ((n, 1, 1), (256, 1, 1)),
        size=2**22,
        rival_size=2**14,
    ),
    Workload(
        "histogram",
        lambda n: ((floats(n) * 256).astype(np.int32), np.zeros(256, np.int32)),
        histogram,
        HISTOGRAM,
        lambda n: ((n, 1, 1), (256, 1, 1)),
        size=2**22,
        rival_size=2**14,
    ),
]
