// Count what each block keeps, scan the counts, and scatter with CUB's scan for one block.

#include <cub/block/block_scan.cuh>

const int THREADS = 256;
using BlockScan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

__global__ void count_kept(const float* x, int* counts, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    int kept = __syncthreads_count(i < n && x[i] > 0.0f);
    if (threadIdx.x == 0) counts[blockIdx.x] = kept;
}

// One block turns each count into the sum of those before it.
__global__ void scan_counts(int* counts, int* total, int blocks) {
    __shared__ BlockScan::TempStorage scratch;
    int carried = 0;
    for (int first = 0; first < blocks; first += THREADS) {
        int i = first + threadIdx.x, before, all;
        BlockScan(scratch).ExclusiveSum(i < blocks ? counts[i] : 0, before, all);
        if (i < blocks) counts[i] = carried + before;
        carried += all;
        __syncthreads();
    }
    if (threadIdx.x == 0) *total = carried;
}

__global__ void scatter(const float* x, const int* starts, float* out, int n) {
    __shared__ BlockScan::TempStorage scratch;
    int i = blockIdx.x * THREADS + threadIdx.x, place;
    float value = i < n ? x[i] : 0.0f;
    int keep = value > 0.0f;
    BlockScan(scratch).ExclusiveSum(keep, place);
    if (keep) out[starts[blockIdx.x] + place] = value;
}

void solve(const float* x, float* out, int* count, int n) {
    int blocks = (n + THREADS - 1) / THREADS;
    int* counts;
    cudaMalloc(&counts, blocks * sizeof(int));
    count_kept<<<blocks, THREADS>>>(x, counts, n);
    scan_counts<<<1, THREADS>>>(counts, count, blocks);
    scatter<<<blocks, THREADS>>>(x, counts, out, n);
    cudaFree(counts);
}
