import cupy as cp
from loops import serve

SOURCE = """
extern "C" __global__ void add(const float* a, const float* b, float* out) {
    out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}
"""
add = cp.RawKernel(SOURCE, "add")
arrays = tuple(cp.ones(32, cp.float32) for _ in range(3))
serve({"launch": lambda _: add((1,), (32,), arrays)})
