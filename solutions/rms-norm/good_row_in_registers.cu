// A block for each row, whose threads keep their sums in registers.

#include <cuda_fp16.h>

const int EACH = 8;

__device__ float warp_sum(float value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, step);
    return value;
}

__global__ void add_and_normalise(const half* x, float* residual, const float* gain, half* out,
                                  int cols) {
    __shared__ float parts[32];
    int t = threadIdx.x, start = blockIdx.x * cols;
    float totals[EACH], squares = 0;
    for (int j = 0; j < EACH; j++) {
        int col = t + j * blockDim.x;
        totals[j] = col < cols ? residual[start + col] + __half2float(x[start + col]) : 0;
        squares += totals[j] * totals[j];
    }
    squares = warp_sum(squares);
    if (t % 32 == 0) parts[t / 32] = squares;
    __syncthreads();
    float scale = rsqrtf(warp_sum(t % 32 < blockDim.x / 32 ? parts[t % 32] : 0) / cols + 1e-6f);
    for (int j = 0; j < EACH; j++) {
        int col = t + j * blockDim.x;
        if (col >= cols) break;
        residual[start + col] = totals[j];
        out[start + col] = __float2half(totals[j] * scale * gain[col]);
    }
}

void solve(const half* x, float* residual, const float* gain, half* out, int rows, int cols) {
    int warps = (cols + 32 * EACH - 1) / (32 * EACH);
    add_and_normalise<<<rows, 32 * warps>>>(x, residual, gain, out, cols);
}
