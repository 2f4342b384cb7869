"""The checked build of C++. Every kernel runs from a `.cu` file, and as a raw kernel."""

import re

import pytest

from tests.runner.conftest import Graded, started_runner
from warpgrade.paths import PACKAGE
from warpgrade.protocol import control
from warpgrade.protocol.runner import Call, Load

pytestmark = pytest.mark.slow

C_HEADERS = PACKAGE / "runner/frontends/cupy/include"
# One warp runs, with n = 32. `a` holds 32 zeros, and `out` has room for 256 floats.
KERNEL = """{before}
extern "C" __global__ void k(const float* a, float* out, int n) {{
  int t = threadIdx.x;
  {body}
}}
"""
HOSTS = {
    "cu": """{kernel}
void solve() {{
  float *a, *out, got[256];
  cudaMalloc(&a, 32 * sizeof(float));
  cudaMalloc(&out, sizeof got);
  cudaMemset(a, 0, 32 * sizeof(float));
  k<<<1, 32, 64>>>(a, out, 32);
  cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost);
}}
""",
    "py": """import cupy as cp
k = cp.RawKernel(r'''{kernel}''', "k", options=("-std=c++17",))
def solve():
    out = cp.empty(256, cp.float32)
    k((1,), (32,), (cp.zeros(32, cp.float32), out, cp.int32(32)), shared_mem=64)
    out.get()
""",
}
WMMA = """#include <mma.h>
using namespace nvcuda::wmma;
---
__shared__ __align__(32) half tile[256];
for (int i = t; i < 256; i += 32) tile[i] = 1.0f;
__syncthreads();
fragment<matrix_a, 16, 16, 16, half, row_major> left;
fragment<matrix_b, 16, 16, 16, half, row_major> right;
fragment<accumulator, 16, 16, 16, float> sums;
load_matrix_sync(left, tile, 16);
load_matrix_sync(right, tile, 16);
%s
mma_sync(sums, left, right, sums); // <- here
store_matrix_sync(out, sums, 16, mem_row_major);
"""
TILE = """__shared__ float tile[32][4];
for (int c = 0; c < 4; c++) tile[t][c] = c;
__syncthreads();
"""

# Each is a kind, what the message says, and a body. Declarations may come first, up to `---`.
FAULTY = {
    "an unset sum": (
        "uninitialized",
        "sum is read before it is given a value",
        "float sum;\nfor (int i = 0; i < n; i++) sum += a[i]; // <- here\nout[t] = sum;",
    ),
    "an unset sum with no loop": (
        "uninitialized",
        "sum is read before",
        "float other = 1, sum;\nsum += a[t]; // <- here\nout[t] = sum + other;",
    ),
    "an unset count in a function": (
        "uninitialized",
        "count is read before",
        "__device__ int zeros(const float* a, int n) {\nint count;\n"
        "for (int i = 0; i < n; i++) if (a[i] == 0) count++; // <- here\nreturn count; }\n"
        "---out[t] = zeros(a, n);",
    ),
    "a variable that one branch sets": (
        "uninitialized",
        "value is read before",
        "float value;\nif (t < 5) value = 2;\nout[t] = value; // <- here",
    ),
    "an unset index": (
        "uninitialized",
        "best is read before .* used as an index",
        "int best;\nfor (int i = 0; i < n; i++) if (a[i] > 0) best = i;\n"
        "out[t] = a[best]; // <- here",
    ),
    "an unset local array": (
        "uninitialized",
        r"reads sums\[0\]\[0\], which was never written",
        "float sums[2][2];\nfor (int i = 0; i < 4; i++) sums[i / 2][i % 2] += a[t]; // <- here\n"
        "out[t] = sums[0][0];",
    ),
    "an unset vector": (
        "uninitialized",
        "member of sum is read",
        "float4 sum;\nsum.x += a[t]; // <- here\n((float4*)out)[t] = sum;",
    ),
    "an unfilled fragment": ("uninitialized", "fragment sums .* fill_fragment", WMMA % ""),
    "a shared array that nothing writes": (
        "uninitialized",
        r"reads row\[0\]",
        "__shared__ float row[32];\nout[t] = row[t]; // <- here",
    ),
    "a load before its guard": (
        "out-of-bounds",
        r"reads a\[32\]",
        "float next = a[t + 1]; // <- here\nif (t + 1 < n) out[t] = next;",
    ),
    "a read of what was just stored": (
        "race",
        r"slot(?!\[)",
        "__shared__ float slot;\nslot = t; // <- here\nout[t] = slot; // <- here",
    ),
    "a local array that would be in registers": (
        "out-of-bounds",
        r"writes few\[4\], but few has 4 elements",
        "float few[4];\nfor (int i = 0; i <= 4; i++) few[i] = a[t]; // <- here\nout[t] = few[1];",
    ),
    "an overrun into the next local array": (
        "out-of-bounds",
        r"writes first\[4\]",
        "__device__ void clear(float* p, int n) {\nfor (int i = 0; i < n; i++) p[i] = 0; "
        "// <- here\n}---float first[4], second[4];\nclear(second, 4); clear(first, n / 6);\n"
        "out[t] = first[t % 4] + second[t % 4];",
    ),
    "one axis of a shared array": (
        "out-of-bounds",
        r"uses tile\[3\]\[4\], but tile is declared as tile\[32\]\[4\].* less than 4\.",
        TILE + "out[t] = tile[3][t % 5]; // <- here",
    ),
    "a negative column": (
        "out-of-bounds",
        r"uses tile\[1\]\[-1\].* below 0",
        TILE + "if (t) out[t] = tile[t][n - 33]; // <- here",
    ),
    "one axis of a constant array": (
        "out-of-bounds",
        r"uses mask\[0\]\[3\]",
        "__constant__ double mask[3][3];---out[t] = mask[0][t % 4]; // <- here",
    ),
    "a dynamic shared array": (
        "out-of-bounds",
        r"writes pairs\[8\], beyond its 64 bytes",
        "extern __shared__ float2 pairs[];\npairs[t].y = 1; // <- here",
    ),
    "one axis of a local array in a template": (
        "out-of-bounds",
        r"uses m\[1\]\[0\]\[3\]",
        "template <class T> __device__ __forceinline__ T last(int c) {\nT m[2][2][3] = {};\n"
        "return m[c / 3][c % 3][c]; // <- here\n}---out[t] = last<double>(n - 29);",
    ),
    "a misaligned vector": (
        "misaligned",
        "bytes at once from a",
        "((float4*)out)[t] = *(const float4*)(a + 1); // <- here",
    ),
    "an unset half": (
        "uninitialized",
        "sum is read before",
        "#include <cuda_fp16.h>\n---half sum;\n"
        "for (int i = 0; i < n; i++) sum += __float2half(a[i]); // <- here\nout[t] = sum;",
    ),
    "an unset flag": (
        "uninitialized",
        "found is read before",
        "bool found;\nfor (int i = 0; i < n; i++) if (a[i] > 0) found = true; "
        "if (found) out[t] = 1; // <- here",
    ),
    "an atomic": ("out-of-bounds", r"out\[256\]", "atomicAdd(&out[t * 16], 1.0f); // <- here"),
}
SOUND = {
    "a partly filled struct that is copied": """
        struct Item { char tag, spare; float value; double unused; int a, b; };
        __device__ Item make(float x) { Item item; item.tag = 1; item.value = x; item.a = 2;
                                        return item; }
        ---__shared__ Item items[32];
        items[t] = make(a[t]);
        __syncthreads();
        Item other = items[31 - t];
        if (other.tag == 1 && other.a == 2) other.value += 1;
        ((Item*)out)[t] = other;""",
    "a partly filled vector that is copied": """
        float4 v; v.x = a[t]; v.z = 1;
        float4 w = v;
        w.x *= w.z;
        ((float4*)out)[t] = w;""",
    "a value that is selected away": """
        float v; if (t < 5) v = a[t];
        float twice = 2 * v;
        out[t] = t < 5 ? twice : 0;
        if (t < 5 && v > 1) out[t] = 3;""",
    "a greater value that is selected away": """
        __shared__ float row[33];
        row[t] = a[t];
        __syncthreads();
        float mine = row[t], next = row[t + 1];
        float most = next > mine ? next : mine;
        if (next > mine) mine = next;
        if (t + 1 < n) out[t] = most + mine;""",
    "a value from the one lane that has it": """
        int base; if (t == 0) base = n - 32;
        out[__shfl_sync(~0u, base, 0) + t] = 1;""",
    "variables that a call sets": """
        __device__ void split(float x, int& whole, float* rest) { whole = x; *rest = x - whole; }
        ---float s, c, rest; int whole;
        sincosf(a[t], &s, &c); split(-2.5f, whole, &rest);
        assert(whole == -2 && rest == -0.5f && c == 1);
        out[t] = s + c + rest + whole;""",
    "flat use of two axes": TILE
    + """
        float* flat = &tile[0][0];
        float* row = tile[t / 2];
        out[t] = flat[t * 4 + 3] + tile[t][1] + flat[21];
        out[t] += row[7] + tile[t][t % 4];
        out[t] += (&tile[t / 2][0])[t % 8] + ((float*)tile)[t + 64];""",
    "addresses one past the end": TILE
    + """
        float few[4], more[4];
        for (float* p = few; p != &few[4]; p++) *p = 1;
        for (float* p = more + 4; p != more;) *--p = few[3];
        for (float* p = &tile[t][0]; p < &tile[t][4]; p++) more[0] += *p;
        out[t] = more[0];""",
    "recursion and a function's pointer": """
        __device__ int sum(int n) { int parts[2]; parts[0] = n; parts[1] = n ? sum(n - 1) : 0;
                                    return parts[0] + parts[1]; }
        __device__ short negate(signed char c) { return -c; }
        __device__ int (*chosen)(int) = sum;
        ---assert(chosen(t % 5) == t % 5 * (t % 5 + 1) / 2);
        assert(negate(-t) == t && negate(t) == -t);""",
    "an array that a card would not reserve": """
        __shared__ float unused[16384];
        unused[t] = 1;
        out[t] = a[t];""",
    "local arrays of every width": """
        struct Pair { short low; double high; };
        ---__align__(16) float four[8]; char text[6]; Pair pairs[3]; long wide[2] = {t, -t};
        for (int i = 0; i < 8; i++) four[(i + t) % 8] = (i + t) % 8 + t;
        float4 upper = ((float4*)four)[1];
        for (int i = 0; i < 6; i++) text[i] = 'a' + i + t % 3;
        for (int i = 0; i < 3; i++) pairs[i].low = -i - t, pairs[i].high = i * t;
        Pair pair = pairs[t % 3];
        assert(upper.y == 5 + t && text[t % 6] == 'a' + t % 6 + t % 3 && wide[1] == -t);
        assert(pair.low == -(t % 3) - t && pair.high == t % 3 * t);""",
    "a lock, a switch and a lambda": """
        __device__ float add(float* to, float x) {
            int old = *(int*)to, seen;
            do { seen = old;
                 old = atomicCAS((int*)to, seen, __float_as_int(__int_as_float(seen) + x));
            } while (seen != old);
            return __int_as_float(old); }
        ---int step;
        switch (t % 3) { case 0: step = 1; break; case 1: step = 2; break; default: step = 3; }
        auto scaled = [&](int x) { return x * step; };
        if (t == 0) out[0] = 0;
        __syncthreads();
        add(out, scaled(2));
        __syncthreads();
        assert(out[0] == 126);""",
    "a filled fragment": WMMA % "fill_fragment(sums, 0.0f);",
    "cooperative groups": """
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        namespace cg = cooperative_groups;
        ---auto block = cg::this_thread_block();
        auto half = cg::tiled_partition<16>(block);
        int total = cg::reduce(half, t, cg::plus<int>());
        block.sync();
        if (t % 2) assert(cg::coalesced_threads().size() == 16);
        assert(total == (t < 16 ? 120 : 376));""",
    "CUB's block primitives": """
        #include <cub/block/block_reduce.cuh>
        #include <cub/block/block_scan.cuh>
        struct Most { __device__ int operator()(int a, int b) const { return a < b ? b : a; } };
        ---using Scan = cub::BlockScan<int, 32>;
        using Reduce = cub::BlockReduce<int, 32>;
        __shared__ union { Scan::TempStorage scan; Reduce::TempStorage reduce; } room;
        int items[2] = {t, t}, before[2], own;
        Scan(room.scan).ExclusiveScan(items, before, 0, Most());
        __syncthreads();
        if (t < 20) own = before[1];
        int most = Reduce(room.reduce).Reduce(own, Most(), 20);
        if (t == 0) assert(most == 19);""",
}


# Each is a kind, what the message says, the host's code, and the text of the other line.
HOST_MISTAKES = {
    "a pointer to the host": (
        "out-of-bounds",
        "writes through out, but out points to host memory.* cudaMalloc",
        "float host[32]; fill<<<1, 32>>>(host, 32);",
        None,
    ),
    "a null pointer": (
        "out-of-bounds",
        "through out, which is a null pointer",
        "fill<<<1, 32>>>((float*)nullptr, 32);",
        None,
    ),
    "a use after free": (
        "out-of-bounds",
        r"writes d_x after it was freed at line \d+\. Call cudaFree only after",
        "float* d_x; cudaMalloc(&d_x, 128); cudaFree(d_x); fill<<<1, 32>>>(d_x, 32);",
        None,
    ),
    "a count that a kernel overruns": (
        "out-of-bounds",
        r"writes out\[4\], but out has 4 elements\. cudaMalloc takes a size in bytes, and 32",
        "double* d_x; cudaMalloc(&d_x, 32);\nfill<<<1, 32>>>(d_x, 32);",
        "cudaMalloc",
    ),
    "an overrun of structs": (
        "out-of-bounds",
        r"writes out\[20\], but out has 20 elements\. Guard",
        "Point* d_x; cudaMalloc(&d_x, 20 * sizeof(Point));\nfill<<<1, 32>>>(d_x, 32);",
        "cudaMalloc",
    ),
    "a count that a copy overruns": (
        "out-of-bounds",
        "of d_x, which has 32\\. cudaMalloc takes a size in bytes",
        "float *d_x, x[32]; cudaMalloc(&d_x, 32);\nfill<<<1, 32>>>(d_x, 8);\n"
        "cudaMemcpy(x, d_x, sizeof x, cudaMemcpyDeviceToHost); // <- here",
        "cudaMalloc",
    ),
    "a count for a fill": (
        "uninitialized",
        r"reads x\[8\].* writes only 32 of its 128 bytes",
        "float *d_x, x[32]; cudaMalloc(&d_x, 128);\ncudaMemset(d_x, 0, 32);\n"
        "twice<<<1, 32>>>(d_x);\ncudaMemcpy(x, d_x, sizeof x, cudaMemcpyDeviceToHost);",
        "cudaMemset",
    ),
}
HOST = """struct Point {{ float x, y, z; }};
template <class T> __global__ void fill(T* out, int n) {{
  if (threadIdx.x < n) out[threadIdx.x] = T(); // <- here
}}
__global__ void twice(float* x) {{ x[threadIdx.x] *= 2; }} // <- here
void solve() {{
{}
}}
"""


@pytest.fixture(scope="module")
def cuda_runner(cuda_toolchain):
    with started_runner("cuda") as started:
        yield started


@pytest.fixture(params=HOSTS)
def run(request):
    runner = request.getfixturevalue("cuda_runner" if request.param == "cu" else "runner")

    def run(text):
        before, _, body = text.rpartition("---")
        source = HOSTS[request.param].format(kernel=KERNEL.format(before=before, body=body))
        return graded(runner, source, request.param)

    return run


def graded(runner, source, suffix):
    name = f"mine{abs(hash(source))}.{suffix}"
    runner.device.execute(control.ReadLedger())
    outcome = runner.ask(Load({name: source.encode()}, name, (), ()))
    if not outcome.findings:
        outcome = runner.ask(Call(()))
    return Graded(outcome, runner.device.execute(control.ReadLedger()), {name: source})


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_that_an_optimiser_hides_is_found(run, name):
    kind, says, text = FAULTY[name]
    result = run(text)
    result.assert_blames(kind)
    assert re.search(says, result.errors[0].message)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_kernel_raises_no_alarm(run, name):
    run(SOUND[name]).assert_clean()


@pytest.mark.parametrize("name", HOST_MISTAKES)
def test_a_mistake_of_the_host_is_told_in_its_words(cuda_runner, name):
    kind, says, code, other = HOST_MISTAKES[name]
    source = HOST.format(code)
    result = graded(cuda_runner, source, "cu")
    result.assert_blames(kind)
    first = result.errors[0]
    assert re.search(says, first.message)
    assert other in source.split("\n")[first.other_line - 1] if other else not first.other_line


def test_a_raw_kernel_counts_in_its_own_elements(runner):
    runner.grade(
        '''
        import cupy as cp
        module = cp.RawModule(code="""
        struct Point { float x, y, z; };
        template <class T> __global__ void fill(T* out) { out[threadIdx.x] = T(); } // <- here
        """, name_expressions=["fill<Point>"])
        def solve():
            module.get_function("fill<Point>")((1,), (32,), (cp.empty(60, cp.float32),))
        '''
    ).assert_blames("out-of-bounds", "out[20], but out has 20 elements")


@pytest.mark.parametrize(
    "before",
    [
        "",
        "const float FLT_MAX = 3.4028235e38f;\n#define INFINITY __int_as_float(0x7f800000)",
        "".join(f"#include <{it.name}>\n" for it in sorted(C_HEADERS.iterdir()))
        + "#include <cuda_runtime.h>\nstatic_assert(sizeof(std::uint8_t) == 1 && M_PI > 3);",
    ],
    ids=["implied", "the student's own", "included"],
)
def test_a_raw_kernel_has_the_constants_of_c(runner, before):
    body = "assert(a[0] + INFINITY > FLT_MAX && FLT_MAX > 3e38f && INT_MAX + 1u == 1u << 31);"
    source = HOSTS["py"].format(kernel=KERNEL.format(before=before, body=body))
    graded(runner, source, "py").assert_clean()
