// Each lane loads four values at once, so a warp reduces four groups with six shuffles.
//
// Expected: full-marks

__global__ void reduce_groups(const float* x, float* sums, int* positives, int n) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * 4, count = 0;
    __align__(16) float values[4];
    if (first + 4 <= n)
        *reinterpret_cast<float4*>(values) = *reinterpret_cast<const float4*>(x + first);
    else
        for (int j = 0; j < 4; j++) values[j] = first + j < n ? x[first + j] : 0;

    float total = 0;
    for (float value : values) {
        total += value;
        count += value > 0;
    }
    for (int offset = 4; offset > 0; offset /= 2) {
        total += __shfl_down_sync(0xFFFFFFFF, total, offset);
        count += __shfl_down_sync(0xFFFFFFFF, count, offset);
    }
    if (first % 32 == 0 && first < n) {
        sums[first / 32] = total;
        positives[first / 32] = count;
    }
}

void solve(const float* x, float* sums, int* positives, int n) {
    reduce_groups<<<(n + 1023) / 1024, 256>>>(x, sums, positives, n);
}
