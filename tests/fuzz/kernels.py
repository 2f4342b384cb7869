"""Correct kernels for the fuzzers to start from. Each takes two pointers."""

import functools

from tests.device.virtual.bench import HEADER, compiled

GENERAL = """
__device__ int table[3] = {1, 2, 3};
__device__ int f(int n) { return n < 2 ? table[n] : f(n - 1) * f(n - 2); }
extern "C" __global__ void k(int* a, float4* b) {
    __shared__ int s[64];
    int t = threadIdx.x, own[4] = {t, 1, 2, 3};
    s[t] = own[a[t] & 3] + f(t % 4);
    __syncthreads();
    for (int i = 0; i < t % 3; i++) atomicAdd(a + 70, s[63 - t] / (i + 1));
    int v = __shfl_xor_sync(~0u, s[t], 1) + __syncthreads_count(t & 1);
    __threadfence();
    b[t] = make_float4(v, sqrtf(v), (double)v / 3, *(volatile short*)s);
    if (t == 0) printf("%d %s", v, "text");
}"""
CALLS = """
__constant__ short steps[4] = {1, -2, 3, 4};
struct Pair { double x; char y[5]; };
__device__ __noinline__ Pair twice(Pair p, int* to) { p.x *= 2; *to = p.y[*to & 3]; return p; }
__device__ __noinline__ Pair same(Pair p, int* to) { return p; }
__device__ Pair (*choices[2])(Pair, int*) = {twice, same};
extern "C" __global__ void k(int* a, long long* b) {
    extern __shared__ unsigned char bytes[];
    int t = threadIdx.x, own = t;
    bytes[t] = steps[t & 3];
    __syncwarp();
    Pair p = choices[t & 1]({1.5 * t, {1, 2, 3, 4, 5}}, &own);
    atomicCAS((unsigned long long*)b + t, 0, __ballot_sync(~0u, own > 2) + bytes[t ^ 1]);
    atomicMax(a + 70, __match_any_sync(~0u, own) + __popc(t) + __byte_perm(t, own, 0x123));
    a[t] = __reduce_add_sync(~0u, (int)p.x) + __umulhi(t, own);
}"""
TENSOR = """#include <mma.h>
#include <cuda_pipeline.h>
using namespace nvcuda::wmma;
extern "C" __global__ void k(half* a, float* b) {
    __shared__ __align__(32) half tile[512];
    __pipeline_memcpy_async(tile + 8 * threadIdx.x, a + 8 * threadIdx.x, 16);
    __pipeline_commit(); __pipeline_wait_prior(0); __syncthreads();
    fragment<matrix_a, 16, 16, 16, half, row_major> x;
    fragment<matrix_b, 16, 16, 16, half, col_major> y;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    load_matrix_sync(x, tile, 16);
    load_matrix_sync(y, a, 16);
    mma_sync(sum, x, y, sum);
    store_matrix_sync(b + threadIdx.x / 32 * 256, sum, 16, mem_row_major);
}"""
MATRICES = """extern "C" __global__ void k(unsigned* a, float* b) {
    __shared__ __align__(16) unsigned tile[256];
    unsigned t = threadIdx.x, r[4];
    float s[4] = {};
    asm("{ .reg .b64 p; createpolicy.fractional.L2::evict_last.b64 p, 1.0;"
        "ld.global.L2::cache_hint.b32 %0, [%1], p; }" : "=r"(tile[t]) : "l"(a + t));
    __syncthreads();
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"((unsigned)__cvta_generic_to_shared(tile + t % 16 * 4)));
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.trans.b16 {%0}, [%1];" : "=r"(r[0]) : "l"(tile));
    asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(r[1]));
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3},"
                 "{%4, %5, %6, %7}, {%4, %5}, {%0, %1, %2, %3};"
                 : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
                 : "r"(r[0]), "r"(r[1]), "r"(r[2]), "r"(r[3]));
    b[t] = s[0] + s[3];
}"""
MARKED = f"""{HEADER}.file 1 "/kernel.cu"
.visible .entry k(.param .u64 a, .param .u64 b) .maxntid 64, 1, 1
{{
.local .align 16 .b8 own[32];
.reg .b64 %rd<6>;
.reg .b32 %r<6>;
.reg .pred %p<2>;
.loc 1 3 0
ld.param.u64 %rd1, [a];
mov.u32 %r1, %tid.x;
cvt.u64.u32 %rd2, %r1;
// @index a %rd2 64 0 1
mad.wide.u32 %rd3, %r1, 16, %rd1;
ld.v4.u32 {{%r2, %r3, %r4, %r5}}, [%rd3];
st.local.v4.u32 [own+16], {{%r2, %r3, %r4, %r5}};
again:
.loc 1 4 0
add.u32 %r2, %r2, 1;
setp.lt.u32 %p1, %r2, %r1;
@%p1 bra again;
ld.local.u8 %r3, [own+17];
mov.b64 %rd4, {{%r2, %r3}};
st.global.u64 [%rd3+8], %rd4;
bar.sync 0;
ret;
}}
"""
THREADS, SHARED_BYTES, ARRAY_BYTES = 64, 64, 2048


@functools.cache
def corpus():
    return (*(compiled(source).decode() for source in (GENERAL, CALLS, TENSOR, MATRICES)), MARKED)
