"""What CUDA C++ can do beyond arithmetic, each against NumPy."""

import numpy as np
import pytest

from tests.device.virtual.bench import Bench
from warpgrade.protocol.commands import DeviceError

LANE = np.arange(32)


def per_thread(bench, expression, before="", threads=32):
    source = f"""{before}
    __global__ void k(long long* out) {{ int t = threadIdx.x; out[t] = {expression}; }}"""
    out = bench.empty(threads, np.int64)
    bench.launch(source, 1, threads, out)
    return bench.get(out).tolist()


@pytest.mark.parametrize(
    "expression, expected",
    [
        ("__shfl_sync(~0u, t, 3, 8)", LANE // 8 * 8 + 3),
        ("__shfl_up_sync(~0u, t, 2, 16)", np.where(LANE % 16 >= 2, LANE - 2, LANE)),
        ("__shfl_down_sync(~0u, t, 5)", np.where(LANE < 27, LANE + 5, LANE)),
        ("__shfl_xor_sync(~0u, 1ll << t + 8, 1)", 1 << (LANE ^ 1) + 8),
        ("__ballot_sync(0xffffu << (t & 16), t % 2)", 0xAAAA << (LANE & 16)),
        ("__all_sync(0xffu << (t & 24), t < 12)", LANE < 8),
        ("__any_sync(0xffu << (t & 24), t == 12)", LANE // 8 == 1),
        ("__match_any_sync(~0u, t / 4)", 15 << LANE // 4 * 4),
        ("__reduce_add_sync(0xffffu << (t & 16), t)", np.where(LANE < 16, 120, 376)),
        ("__reduce_min_sync(~0u, 5 - t)", np.full(32, -26)),
        ("t < 4 ? __activemask() : 0", np.where(LANE < 4, 15, 0)),
    ],
)
def test_warp_operations(bench, expression, expected):
    assert per_thread(bench, expression) == expected.tolist()


def test_barriers_that_count(bench):
    expression = "__syncthreads_count(t % 3 == 0) + 100 * __syncthreads_and(t < 70)"
    expression += " + 1000 * __syncthreads_or(t == 69) + 5000 * __syncthreads_and(t)"
    assert per_thread(bench, expression, threads=70) == [1124] * 70


def test_recursion_to_a_different_depth_in_each_lane(bench):
    fibonacci = "__device__ int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }"
    expected = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89]
    assert per_thread(bench, "f(t)", fibonacci, threads=12) == expected


def test_endless_recursion_is_named():
    bench = Bench()
    with pytest.raises(DeviceError):
        per_thread(
            bench, "f(t)", "__device__ int f(int n) { return n < 0 ? 0 : f(n + 1) / 3 + n; }"
        )
    assert "recursion" in bench.findings()[0].message


def test_calls_with_structures_and_through_pointers(bench):
    before = """struct Pair { char low; double high; };
    __device__ __noinline__ Pair twice(Pair p) { return {char(p.low + 1), p.high * 2}; }
    __device__ __noinline__ Pair thrice(Pair p) { return {char(p.low + 2), p.high * 3}; }
    __device__ Pair (*table[])(Pair) = {twice, thrice};
    __device__ int call(int t) {
        Pair p = table[t % 2](twice({1, 1.0 * t})); return p.low + p.high; }
    """
    assert (
        per_thread(bench, "call(t)", before)
        == np.where(LANE % 2, 4 + 6 * LANE, 3 + 4 * LANE).tolist()
    )


def test_variables_start_with_their_values(bench):
    before = "__constant__ short c[3] = {4, -5}; __device__ int d[2] = {7, 8}, *p = d + 1;"
    assert per_thread(bench, "c[t] + *p", before, threads=3) == [12, 3, 8]


def test_printf(bench):
    source = r"""__global__ void k() {
        printf("%d|%5.2f|%s|%llu|%c|%#x|%%|%*d\n",
               -(int)threadIdx.x, 1.5f, "text", ~0ull, 'A', 255, 3, 7);
    }"""
    line = "| 1.50|text|18446744073709551615|A|0xff|%|  7\n"
    assert bench.launch(source, 1, 2) == f"0{line}-1{line}"


@pytest.mark.parametrize("dtype, kind", [(np.float32, "float"), (np.float64, "double")])
def test_libdevice(bench, dtype, kind):
    names = ["sin", "cos", "tan", "exp", "log", "sqrt", "cbrt", "tanh", "asinh", "atan", "log1p"]
    stores = "".join(f"out[{n * 256} + t] = {name}(x[t]);" for n, name in enumerate(names))
    source = f"__global__ void k({kind}* x, {kind}* out) {{ int t = threadIdx.x; {stores} }}"
    x = np.geomspace(1e-6, 1e30, 256).astype(dtype)
    out = bench.empty((len(names), 256), dtype)
    bench.launch(source, 1, 256, bench.put(x), out)
    renamed = {"asinh": "arcsinh", "atan": "arctan"}
    with np.errstate(over="ignore"):
        expected = [getattr(np, renamed.get(n, n))(x.astype(float)).astype(dtype) for n in names]
    np.testing.assert_allclose(bench.get(out), expected, rtol=5 * np.finfo(dtype).eps)


def test_atomics_of_every_width(bench):
    source = """#include <cuda_fp16.h>
    __global__ void k(half* h, double* d, unsigned long long* u) {
        atomicAdd(h + threadIdx.x % 2, half(1)); atomicAdd((half2*)h + 1, half2(1, 2));
        atomicAdd(d, 0.5); atomicMax(u, 1ull << threadIdx.x);
    }"""
    arrays = bench.zeros(4, np.float16), bench.zeros(1, np.float64), bench.zeros(1, np.uint64)
    bench.launch(source, 2, 64, *arrays)
    assert [bench.get(array).tolist() for array in arrays] == [[64, 64, 128, 256], [64], [2**63]]


def test_asynchronous_copies_with_zero_fill(bench):
    source = """#include <cuda_pipeline.h>
    __global__ void k(int* a, int* out) {
        __shared__ int4 s[2];
        __pipeline_memcpy_async(s + threadIdx.x, a + 4 * threadIdx.x, 16, 8 * threadIdx.x);
        __pipeline_commit(); __pipeline_wait_prior(0); __syncthreads();
        ((int4*)out)[threadIdx.x] = s[1 - threadIdx.x];
    }"""
    out = bench.empty(8)
    bench.launch(source, 1, 2, bench.put(np.arange(1, 7, dtype=np.int32)), out)
    assert bench.get(out).tolist() == [5, 6, 0, 0, 1, 2, 3, 4]


def test_cooperative_groups(bench):
    source = """#include <cooperative_groups.h>
    #include <cooperative_groups/reduce.h>
    namespace cg = cooperative_groups;
    __global__ void k(int* a, int* out) {
        auto grid = cg::this_grid(); int i = grid.thread_rank();
        auto tile = cg::tiled_partition<8>(cg::this_thread_block());
        for (int round = 0; round < 3; round++) {
            a[i] = cg::reduce(tile, i + round, cg::plus<int>()); grid.sync();
            out[i] = a[255 - i]; grid.sync();
        }
    }"""
    out = bench.empty(256)
    bench.launch(source, 4, 64, bench.empty(256), out, cooperative=True)
    assert np.array_equal(bench.get(out), np.arange(2, 258).reshape(-1, 8).sum(1).repeat(8)[::-1])


@pytest.mark.parametrize(
    "shape, layouts, given, total",
    [
        ((16, 16, 16), ("row", "row", "row"), "half", "float"),
        ((16, 16, 16), ("col", "col", "col"), "half", "half"),
        ((32, 8, 16), ("row", "col", "col"), "half", "float"),
        ((8, 32, 16), ("col", "row", "row"), "__nv_bfloat16", "float"),
        ((16, 16, 16), ("row", "col", "row"), "signed char", "int"),
        ((16, 16, 8), ("row", "row", "row"), "precision::tf32", "float"),
    ],
)
def test_tensor_cores(bench, shape, layouts, given, total):
    m, n, k = shape
    rng = np.random.default_rng(0)
    matrices = [rng.integers(-4, 5, size) for size in ((m, k), (k, n), (m, n))]
    stored = [x if layout == "row" else x.T for x, layout in zip(matrices, layouts, strict=True)]
    source = f"""#include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k({given.replace("precision::tf32", "float")}* a, decltype(a) b, {total}* c) {{
        fragment<matrix_a, {m}, {n}, {k}, {given}, {layouts[0]}_major> fa;
        fragment<matrix_b, {m}, {n}, {k}, {given}, {layouts[1]}_major> fb;
        fragment<accumulator, {m}, {n}, {k}, {total}> fc;
        load_matrix_sync(fa, a, {stored[0].shape[1]});
        load_matrix_sync(fb, b, {stored[1].shape[1]});
        load_matrix_sync(fc, c, {stored[2].shape[1]}, mem_{layouts[2]}_major);
        mma_sync(fc, fa, fb, fc);
        store_matrix_sync(c, fc, {n}, mem_row_major);
    }}"""

    def typed(matrix, kind):
        if kind == "__nv_bfloat16":
            return (matrix.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        return matrix.astype({"half": "f2", "signed char": "i1", "int": "i4"}.get(kind, "f4"))

    arrays = [bench.put(typed(*pair)) for pair in zip(stored, (given, given, total), strict=True)]
    bench.launch(source, 1, 32, *arrays)
    assert np.array_equal(
        bench.get(arrays[2]).reshape(m, n), matrices[0] @ matrices[1] + matrices[2]
    )


def test_a_chain_of_blocks_that_each_wait_for_the_next(bench):
    source = """__global__ void k(volatile int* done, int* total) {
        int b = blockIdx.x;
        if (b + 1 < gridDim.x) while (!done[b + 1]) {}
        __threadfence(); total[0] = total[0] * 2 + b % 2; __threadfence(); done[b] = 1;
    }"""
    total = bench.zeros(1)
    bench.launch(source, 20, 1, bench.zeros(20), total)
    assert bench.get(total)[0] == int("10" * 10, 2)


@pytest.mark.slow
def test_accesses_that_a_barrier_object_orders_do_not_use_up_the_budget():
    source = """#include <cuda/barrier>
    __global__ void k(int* out) {
        __shared__ cuda::barrier<cuda::thread_scope_block> gate; __shared__ int ring[256];
        int t = threadIdx.x, total = 0;
        if (t == 0) init(&gate, 256);
        __syncthreads();
        for (int round = 0; round < 10; round++) {
            ring[t] = round; gate.arrive_and_wait();
            for (int i = 0; i < 16; i++) total += ring[(t + 17 * i) % 256];
            gate.arrive_and_wait();
        }
        out[t] = total;
    }"""
    bench = Bench(instruction_budget=10**7)
    bench.launch(source, 1, 256, out := bench.empty(256))
    assert (bench.findings(), set(bench.get(out))) == ([], {16 * 45})
