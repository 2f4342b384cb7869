// A warp for each row. An online softmax reads it once, and the gradient reads it again.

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

__global__ void cross_entropy(const float* logits, const int* labels, float* loss, float* gradient,
                              int rows, int classes) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    logits += row * classes;
    gradient += row * classes;

    int label = labels[row];
    if (label < 0) {
        for (int col = lane; col < classes; col += 32) gradient[col] = 0.0f;
        if (lane == 0) loss[row] = 0.0f;
        return;
    }

    float own_peak = -INFINITY, total = 0.0f;
    for (int col = lane; col < classes; col += 32) {
        float logit = logits[col], new_peak = fmaxf(own_peak, logit);
        total = total * expf(own_peak - new_peak) + expf(logit - new_peak);
        own_peak = new_peak;
    }
    float peak = warp_max(own_peak);
    total = warp_sum(total * expf(own_peak - peak));

    float scale = 1.0f / total;
    for (int col = lane; col < classes; col += 32)
        gradient[col] = expf(logits[col] - peak) * scale - (col == label ? 1.0f : 0.0f);
    if (lane == 0) loss[row] = logf(total) + (peak - logits[label]);
}

void solve(const float* logits, const int* labels, float* loss, float* gradient,
           int rows, int classes) {
    int blocks = (rows + WARPS - 1) / WARPS;
    cross_entropy<<<blocks, dim3(32, WARPS)>>>(logits, labels, loss, gradient, rows, classes);
}
