// The first element is compared with a zero, so a first run of zeros is lost.
//
// Expected: wrong-answer

#include <cub/block/block_scan.cuh>

const int THREADS = 256;
using BlockScan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

__device__ int starts_run(const int* x, int i, int n) {
    if (i >= n) return 0;
    return x[i] != (i > 0 ? x[i - 1] : 0);
}

__global__ void count_runs(const int* x, int* counts, int n) {
    int found = __syncthreads_count(starts_run(x, blockIdx.x * THREADS + threadIdx.x, n));
    counts[blockIdx.x] = found;
}

// One block replaces each count by the sum of those before it.
__global__ void scan(int* counts, int blocks, int* count) {
    __shared__ BlockScan::TempStorage storage;
    int carried = 0;
    for (int first = 0; first < blocks; first += THREADS) {
        int i = first + threadIdx.x, before, total;
        BlockScan(storage).ExclusiveSum(i < blocks ? counts[i] : 0, before, total);
        if (i < blocks) counts[i] = carried + before;
        carried += total;
        __syncthreads();
    }
    *count = carried;
}

__global__ void place(const int* x, const int* earlier, int* starts, int n) {
    __shared__ BlockScan::TempStorage storage;
    int i = blockIdx.x * THREADS + threadIdx.x, is_start = starts_run(x, i, n), before;
    BlockScan(storage).ExclusiveSum(is_start, before);
    if (is_start) starts[earlier[blockIdx.x] + before] = i;
}

__global__ void describe(const int* x, const int* starts, const int* count, int* values,
                         int* lengths, int n) {
    int run = blockIdx.x * THREADS + threadIdx.x;
    if (run >= *count) return;
    int end = run + 1 < *count ? starts[run + 1] : n;
    values[run] = x[starts[run]];
    lengths[run] = end - starts[run];
}

void solve(const int* x, int* values, int* lengths, int* count, int n) {
    int blocks = (n + THREADS - 1) / THREADS, *counts, *starts;
    cudaMalloc(&counts, blocks * sizeof(int));
    cudaMalloc(&starts, n * sizeof(int));
    count_runs<<<blocks, THREADS>>>(x, counts, n);
    scan<<<1, THREADS>>>(counts, blocks, count);
    place<<<blocks, THREADS>>>(x, counts, starts, n);
    describe<<<blocks, THREADS>>>(x, starts, count, values, lengths, n);
    cudaFree(counts);
    cudaFree(starts);
}
