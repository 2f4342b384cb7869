"""Random kernels in drawn orders: right ones always pass, and order-dependent ones always fail."""

import numpy as np
import pytest

from tests.device.virtual.bench import Bench
from warpgrade.protocol.order import REVERSE, Order

ORDERS = [REVERSE, *(Order(seed) for seed in range(8))]

# Each piece is a kernel's body, with a check of `out`. `x` has an element for each thread, and
# `out` has one more; `out`, `state` and `flags` start as zeros.
KERNEL = """
__global__ void k(const int* x, int* out, int* state, volatile int* flags) {
    __shared__ int shared[2];
    int t = threadIdx.x, b = blockIdx.x, threads = blockDim.x, blocks = gridDim.x;
    int i = b * threads + t;
    if (t < 2) shared[t] = 0;
    __syncthreads();
    %s
}"""
BLOCK_SUM = "atomicAdd(&shared[0], x[i]); __syncthreads();"
LOOK_BACK = """atomicAdd(&shared[0], x[b * threads + t]); __syncthreads();
    if (t == 0) {
        while (b > 0 && !flags[b - 1]) {}
        __threadfence();
        out[b] = (b ? ((volatile int*)out)[b - 1] : 0) + shared[0];
        __threadfence();
        flags[b] = 1;
    }"""


def total(x, out):
    return out[0] == x.sum()


def block_totals(x, out):
    return np.array_equal(out[: len(x)], x.sum(axis=1).cumsum())


def running_totals(x, out):
    return np.array_equal(out[:-1], x.cumsum())


def copied(x, out):
    return np.array_equal(out[:-1], x.ravel())


RIGHT = {
    "a sum": (f"{BLOCK_SUM} if (t == 0) atomicAdd(out, shared[0]);", total),
    "a set": (
        "out[atomicAdd(state, 1)] = x[i];",
        lambda x, out: sorted(out[:-1]) == sorted(x.ravel()),
    ),
    "a queue of work": ("int n = atomicAdd(state, 1); out[n] = x[n];", copied),
    "a lock": (
        f"""{BLOCK_SUM} if (t == 0) {{
            while (atomicCAS(state, 0, 1)) {{}}
            __threadfence(); *(volatile int*)out += shared[0]; __threadfence();
            atomicExch(state, 0);
        }}""",
        total,
    ),
    "the last block by ticket": (
        f"""{BLOCK_SUM} if (t == 0) {{
            atomicAdd(state, shared[0]); __threadfence();
            if (atomicAdd(state + 1, 1) == blocks - 1) out[0] = atomicAdd(state, 0);
        }}""",
        total,
    ),
    "look-back with drawn numbers": (
        "if (t == 0) shared[1] = atomicAdd(state, 1); __syncthreads(); b = shared[1];" + LOOK_BACK,
        block_totals,
    ),
}
DEPENDENT = {
    "a scan by one atomic": ("out[i] = atomicAdd(state, x[i]) + x[i];", running_totals),
    "appending": ("out[atomicAdd(state, 1)] = x[i];", copied),
    "lanes in order": ("out[i - t % 32 + atomicAdd(state + i / 32, 1)] = x[i];", copied),
    "warps in order": (
        """int first = t % 32 ? 0 : atomicAdd(&shared[0], 32);
        out[b * threads + __shfl_sync(~0u, first, 0) + t % 32] = x[i];""",
        copied,
    ),
    "blocks in order": (
        f"{BLOCK_SUM} if (t == 0) out[b] = atomicAdd(state, shared[0]) + shared[0];",
        block_totals,
    ),
    "the last block by index": (
        f"""{BLOCK_SUM} if (t == 0) {{
            int before = atomicAdd(state, shared[0]);
            if (b == blocks - 1) out[0] = before + shared[0];
        }}""",
        total,
    ),
    "the last writer": ("atomicExch(out, x[i]);", lambda x, out: out[0] == x[-1, -1]),
}

# Right whenever each block runs its atomics with none of another block's in between.
UNINTERRUPTED = {
    "a ticket taken before the work is done": (
        f"""{BLOCK_SUM} if (t == 0) {{
            bool is_last = atomicAdd(state + 1, 1) == blocks - 1;
            atomicAdd(state, shared[0]);
            if (is_last) out[0] = atomicAdd(state, 0);
        }}""",
        total,
    ),
    "an update in two atomics": (
        f"{BLOCK_SUM} if (t == 0) atomicExch(out, atomicOr(out, 0) + shared[0]);",
        total,
    ),
    "the same between warps": (
        """int sum = __reduce_add_sync(~0u, x[i]);
        if (t % 32 == 0) atomicExch(&shared[0], atomicOr(&shared[0], 0) + sum);
        __syncthreads();
        if (t == 0) atomicAdd(out, shared[0]);""",
        total,
    ),
}


class Drawn:
    """A piece with a random shape, random data, and random work and barriers before it."""

    def __init__(self, piece, seed):
        rng = np.random.default_rng(seed)
        body, self.check = piece
        self.blocks, self.threads = int(rng.integers(2, 12)), 32 * int(rng.integers(2, 7))
        count = self.blocks * self.threads
        self.x = (rng.permutation(count) + 1).astype(np.int32).reshape(self.blocks, -1)
        noise = ("__syncthreads();", "__syncwarp();", "atomicMax(state + 500, t);", "")
        self.source = KERNEL % ("".join(rng.choice(noise, 4)) + body)

    def passes(self, order):
        bench = Bench(order=order)
        arrays = bench.put(self.x), bench.zeros(self.x.size + 1), bench.zeros(512), bench.zeros(12)
        bench.launch(self.source, self.blocks, self.threads, *arrays)
        assert [found for found in bench.findings() if found.severity == "error"] == []
        return self.check(self.x, bench.get(arrays[1]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", RIGHT)
def test_a_kernel_that_is_right_in_any_order_passes_in_each(name, seed):
    kernel = Drawn(RIGHT[name], seed)
    assert all(map(kernel.passes, [None, *ORDERS]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", DEPENDENT)
def test_a_planted_dependence_fails_in_every_order_but_the_usual_one(name, seed):
    kernel = Drawn(DEPENDENT[name], seed)
    assert kernel.passes(None)
    assert not any(map(kernel.passes, ORDERS))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", UNINTERRUPTED)
def test_every_seed_lets_others_in_between_two_atomics(name, seed):
    kernel = Drawn(UNINTERRUPTED[name], seed)
    assert kernel.passes(None)
    assert not any(kernel.passes(order) for order in ORDERS if order != REVERSE)


def tickets(order):
    bench = Bench(order=order)
    out = bench.zeros(6 * 96)
    source = """__global__ void k(int* out, int* next) {
        out[(blockIdx.y * 3 + blockIdx.x) * 96 + threadIdx.x] = atomicAdd(next, 1);
    }"""
    bench.launch(source, (3, 2), 96, out, bench.zeros(1))
    return tuple(bench.get(out).tolist())


def test_each_seed_has_an_order_of_its_own_and_keeps_to_it():
    assert tickets(REVERSE) == tickets(None)[::-1]
    assert tickets(Order(5)) == tickets(Order(5))
    assert len({tickets(order) for order in ORDERS}) == len(ORDERS)


@pytest.mark.parametrize("order", ORDERS[:4])
def test_a_race_names_the_blocks_by_their_place_in_the_grid(order):
    bench = Bench(order=order)
    source = """__global__ void k(int* out) {
        if (blockIdx.x == 1 || blockIdx.x == 7) out[0] = blockIdx.x;
    }"""
    bench.launch(source, 10, 1, bench.zeros(1))
    (race,) = bench.findings()
    assert "block 1" in race.message and "block 7" in race.message
