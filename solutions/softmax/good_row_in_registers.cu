// A warp keeps its row in registers, so each score is read once and has one exponential.
// Only the columns beyond 32 * KEPT are read again.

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

template <int KEPT>
__global__ void softmax(const float* x, float* out, int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y, rest = 32 * KEPT + lane;
    if (row >= rows) return;
    x += row * cols;
    out += row * cols;

    float kept[KEPT], peak = -INFINITY, total = 0.0f;
#pragma unroll
    for (int j = 0; j < KEPT; j++) {
        kept[j] = 32 * j + lane < cols ? x[32 * j + lane] : -INFINITY;
        peak = fmaxf(peak, kept[j]);
    }
    for (int col = rest; col < cols; col += 32) peak = fmaxf(peak, x[col]);
    peak = warp_max(peak);

#pragma unroll
    for (int j = 0; j < KEPT; j++) total += kept[j] = expf(kept[j] - peak);
    for (int col = rest; col < cols; col += 32) total += expf(x[col] - peak);
    float scale = 1.0f / warp_sum(total);

#pragma unroll
    for (int j = 0; j < KEPT; j++)
        if (32 * j + lane < cols) out[32 * j + lane] = kept[j] * scale;
    for (int col = rest; col < cols; col += 32) out[col] = expf(x[col] - peak) * scale;
}

void solve(const float* x, float* out, int rows, int cols) {
    dim3 blocks((rows + WARPS - 1) / WARPS), threads(32, WARPS);
    if (cols <= 512) softmax<16><<<blocks, threads>>>(x, out, rows, cols);
    else softmax<32><<<blocks, threads>>>(x, out, rows, cols);
}
