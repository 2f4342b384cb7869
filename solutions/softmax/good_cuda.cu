// A warp for each row: its peak, then the sum of exponentials, then the answer.

const int WARPS = 8;

__device__ float warp_max(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(0xffffffff, value, distance));
    return value;
}

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__global__ void softmax(const float* x, float* out, int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    x += row * cols;
    out += row * cols;

    float peak = -INFINITY;
    for (int col = lane; col < cols; col += 32) peak = fmaxf(peak, x[col]);
    peak = warp_max(peak);

    float total = 0.0f;
    for (int col = lane; col < cols; col += 32) total += expf(x[col] - peak);
    float scale = 1.0f / warp_sum(total);

    for (int col = lane; col < cols; col += 32) out[col] = expf(x[col] - peak) * scale;
}

void solve(const float* x, float* out, int rows, int cols) {
    softmax<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(x, out, rows, cols);
}
