// A warp for each group: one vote for the count, and five shuffles for the sum.

const int THREADS = 256;
const unsigned ALL_LANES = 0xffffffff;

__global__ void reduce_groups(const float* x, float* sums, int* positives, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = i < n ? x[i] : 0.0f;
    int count = __popc(__ballot_sync(ALL_LANES, value > 0.0f));
    for (int offset = 16; offset > 0; offset /= 2)
        value += __shfl_down_sync(ALL_LANES, value, offset);
    if (i % 32 == 0 && i < n) {
        sums[i / 32] = value;
        positives[i / 32] = count;
    }
}

void solve(const float* x, float* sums, int* positives, int n) {
    reduce_groups<<<(n + THREADS - 1) / THREADS, THREADS>>>(x, sums, positives, n);
}
