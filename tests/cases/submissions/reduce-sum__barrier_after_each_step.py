"""Has a barrier after each step, but the read and the write race within one step.

Expected: race
Says: shuffle|shfl|guard
"""

import cupy as cp

k = cp.RawKernel(
    r"""
__device__ void warpReduce(volatile float* s, int t) {
    s[t] += s[t+32]; __syncthreads();
    s[t] += s[t+16]; __syncthreads(); // <- here
    s[t] += s[t+8]; __syncthreads();
    s[t] += s[t+4]; __syncthreads();
    s[t] += s[t+2]; __syncthreads();
    s[t] += s[t+1]; __syncthreads();
}
extern "C" __global__ void red(const float* x, float* out, int n) {
    extern __shared__ float s[];
    int t = threadIdx.x; float v = 0;
    for (int i = blockIdx.x*blockDim.x + t; i < n; i += gridDim.x*blockDim.x) v += x[i];
    s[t] = v; __syncthreads();
    for (int h = blockDim.x/2; h > 32; h >>= 1) { if (t < h) s[t] += s[t+h]; __syncthreads(); }
    if (t < 32) warpReduce(s, t);
    if (t == 0) atomicAdd(out, s[0]);
}
""",
    "red",
)


def solve(x, out):
    k((min((x.size + 255) // 256, 256),), (256,), (x, out, cp.int32(x.size)), shared_mem=1024)
