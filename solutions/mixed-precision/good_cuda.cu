// A warp for each row. Values are widened as they are loaded, and all arithmetic is float32.

#include <cuda_fp16.h>

const int WARPS = 8;

__global__ void dot_rows(const half* a, const half* b, float* out, int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    float total = 0.0f;
    for (int col = lane; col < cols; col += 32)
        total += __half2float(a[row * cols + col]) * __half2float(b[row * cols + col]);
    for (int offset = 16; offset > 0; offset /= 2)
        total += __shfl_down_sync(0xffffffff, total, offset);
    if (lane == 0) out[row] = total;
}

void solve(const half* a, const half* b, float* out, int rows, int cols) {
    dot_rows<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(a, b, out, rows, cols);
}
