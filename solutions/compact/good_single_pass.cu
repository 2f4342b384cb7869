// One pass: each block counts its keepers, waits for the count before it, and passes its own on.
//
// Expected: full-marks

#include <cub/block/block_scan.cuh>

const int THREADS = 256, EACH = 4, TILE = THREADS * EACH;

// ends[tile] is 1 more than the number kept up to that tile's end, or 0 until that is known.
__global__ void compact(const float* x, float* out, int* count, int n, int* started, int* ends) {
    using BlockScan = cub::BlockScan<int, THREADS>;
    __shared__ BlockScan::TempStorage storage;
    __shared__ int tile, before;
    // Tiles go out in the order of starting, so no block waits for one that has not started.
    if (threadIdx.x == 0) tile = atomicAdd(started, 1);
    __syncthreads();

    int first = tile * TILE + threadIdx.x * EACH, kept = 0, place, total;
    float values[EACH];
    for (int j = 0; j < EACH; j++) {
        values[j] = first + j < n ? x[first + j] : 0;
        kept += values[j] > 0;
    }
    BlockScan(storage).ExclusiveSum(kept, place, total);
    if (threadIdx.x == 0) {
        int end = tile == 0;
        while (end == 0) end = atomicAdd(&ends[tile - 1], 0);
        atomicExch(&ends[tile], end + total);
        before = end - 1;
        if (tile == gridDim.x - 1) *count = before + total;
    }
    __syncthreads();
    for (float value : values)
        if (value > 0) out[before + place++] = value;
}

void solve(const float* x, float* out, int* count, int n) {
    int tiles = (n + TILE - 1) / TILE, *scratch;
    cudaMalloc(&scratch, (1 + tiles) * sizeof(int));
    cudaMemset(scratch, 0, (1 + tiles) * sizeof(int));
    compact<<<tiles, THREADS>>>(x, out, count, n, scratch, scratch + 1);
    cudaFree(scratch);
}
