// A warp for each row. Where rows are aligned, a lane loads eight halves at once, as 16 bytes.

#include <cuda_fp16.h>

const int WARPS = 8;

template <int N>
struct alignas(2 * N) Pack { half at[N]; };

template <int N>
__global__ void dot_rows(const half* a, const half* b, float* out, int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    float total = 0.0f;
    for (int i = row * cols + N * lane; i < (row + 1) * cols; i += N * 32) {
        Pack<N> p = *(const Pack<N>*)(a + i), q = *(const Pack<N>*)(b + i);
        for (int j = 0; j < N; j++) total += __half2float(p.at[j]) * __half2float(q.at[j]);
    }
    for (int offset = 16; offset > 0; offset /= 2)
        total += __shfl_down_sync(0xffffffff, total, offset);
    if (lane == 0) out[row] = total;
}

void solve(const half* a, const half* b, float* out, int rows, int cols) {
    dim3 blocks((rows + WARPS - 1) / WARPS), threads(32, WARPS);
    if (cols % 8 == 0) dot_rows<8><<<blocks, threads>>>(a, b, out, rows, cols);
    else dot_rows<1><<<blocks, threads>>>(a, b, out, rows, cols);
}
