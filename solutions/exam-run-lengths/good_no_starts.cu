// No list of starts: a run's two ends each add their place to its length.
//
// Expected: full-marks

#include <cub/block/block_scan.cuh>

const int THREADS = 256;
using BlockScan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

__device__ int starts_run(const int* x, int i, int n) {
    if (i >= n) return 0;
    return i > 0 ? x[i] != x[i - 1] : 1;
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

__global__ void place(const int* x, const int* earlier, int* values, int* lengths, int n) {
    __shared__ BlockScan::TempStorage storage;
    int i = blockIdx.x * THREADS + threadIdx.x, is_start = starts_run(x, i, n), run;
    BlockScan(storage).InclusiveSum(is_start, run);
    run += earlier[blockIdx.x] - 1;
    if (is_start) {
        values[run] = x[i];
        atomicAdd(&lengths[run], -i);
        if (run > 0) atomicAdd(&lengths[run - 1], i);
    }
    if (i == n - 1) atomicAdd(&lengths[run], n);
}

void solve(const int* x, int* values, int* lengths, int* count, int n) {
    int blocks = (n + THREADS - 1) / THREADS, *counts;
    cudaMalloc(&counts, blocks * sizeof(int));
    count_runs<<<blocks, THREADS>>>(x, counts, n);
    scan<<<1, THREADS>>>(counts, blocks, count);
    place<<<blocks, THREADS>>>(x, counts, values, lengths, n);
    cudaFree(counts);
}
