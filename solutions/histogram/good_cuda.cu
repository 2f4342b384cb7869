// Each block counts into bins of its own in shared memory, then merges them.

const int BINS = 256, MAX_BLOCKS = 256;
const int THREADS = BINS;  // So that each thread zeroes and merges one bin.

__global__ void histogram(const int* values, int* counts, int n) {
    __shared__ int bins[BINS];
    int t = threadIdx.x;
    bins[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS)
        atomicAdd(&bins[values[i]], 1);
    __syncthreads();
    atomicAdd(&counts[t], bins[t]);
}

void solve(const int* values, int* counts, int n) {
    histogram<<<min((n + THREADS - 1) / THREADS, MAX_BLOCKS), THREADS>>>(values, counts, n);
}
