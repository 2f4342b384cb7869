// A warp keeps its row in registers, so each logit is read once and has one exponential.
// Only the classes beyond 32 * KEPT are read again.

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

// The bounds cap the registers for short rows, so that six blocks fit on an SM.
template <int KEPT>
__global__ void __launch_bounds__(32 * WARPS, KEPT <= 16 ? 6 : 1)
cross_entropy(const float* logits, const int* labels, float* loss, float* gradient,
              int rows, int classes) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y, rest = 32 * KEPT + lane;
    if (row >= rows) return;
    logits += row * classes;
    gradient += row * classes;
    int label = labels[row];
    if (label < 0) {
        for (int col = lane; col < classes; col += 32) gradient[col] = 0.0f;
        if (lane == 0) loss[row] = 0.0f;
        return;
    }

    float kept[KEPT], peak = -INFINITY, total = 0.0f;
#pragma unroll
    for (int j = 0; j < KEPT; j++) {
        kept[j] = 32 * j + lane < classes ? logits[32 * j + lane] : -INFINITY;
        peak = fmaxf(peak, kept[j]);
    }
    for (int col = rest; col < classes; col += 32) peak = fmaxf(peak, logits[col]);
    peak = warp_max(peak);

#pragma unroll
    for (int j = 0; j < KEPT; j++) total += kept[j] = expf(kept[j] - peak);
    for (int col = rest; col < classes; col += 32) total += expf(logits[col] - peak);
    total = warp_sum(total);

    float scale = 1.0f / total;
    auto write = [&](int col, float term) { gradient[col] = term * scale - (col == label); };
#pragma unroll
    for (int j = 0; j < KEPT; j++)
        if (32 * j + lane < classes) write(32 * j + lane, kept[j]);
    for (int col = rest; col < classes; col += 32) write(col, expf(logits[col] - peak));
    if (lane == 0) loss[row] = logf(total) + (peak - logits[label]);
}

void solve(const float* logits, const int* labels, float* loss, float* gradient,
           int rows, int classes) {
    dim3 blocks((rows + WARPS - 1) / WARPS), threads(32, WARPS);
    if (classes <= 512)
        cross_entropy<16><<<blocks, threads>>>(logits, labels, loss, gradient, rows, classes);
    else
        cross_entropy<128><<<blocks, threads>>>(logits, labels, loss, gradient, rows, classes);
}
