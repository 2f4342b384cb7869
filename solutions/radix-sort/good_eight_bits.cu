// Two passes of eight bits. A tile has four keys for each thread, to keep the table small.

#include <cub/block/block_scan.cuh>

const int DIGITS = 256, THREADS = DIGITS, WARPS = THREADS / 32, EACH = 4, TILE = THREADS * EACH;
using BlockScan = cub::BlockScan<int, THREADS>;

__global__ void count(const int* keys, int shift, int* counts, int n) {
    __shared__ int own[DIGITS];
    int t = threadIdx.x, first = blockIdx.x * TILE;
    own[t] = 0;
    __syncthreads();
    for (int i = first + t; i < min(first + TILE, n); i += THREADS)
        atomicAdd(&own[keys[i] >> shift & 255], 1);
    __syncthreads();
    counts[t * gridDim.x + blockIdx.x] = own[t];
}

// A block for each digit.
__global__ void scan(int* counts, int* totals, int tiles) {
    __shared__ BlockScan::TempStorage storage;
    int *row = counts + blockIdx.x * tiles, carried = 0;
    for (int first = 0; first < tiles; first += THREADS) {
        int tile = first + threadIdx.x, before, total;
        BlockScan(storage).ExclusiveSum(tile < tiles ? row[tile] : 0, before, total);
        if (tile < tiles) row[tile] = carried + before;
        carried += total;
        __syncthreads();
    }
    if (threadIdx.x == 0) totals[blockIdx.x] = carried;
}

__global__ void move(const int* keys, const int* indices, int shift, const int* counts,
                     const int* totals, int* new_keys, int* new_indices, int n) {
    __shared__ BlockScan::TempStorage storage;
    __shared__ int starts[WARPS][DIGITS + 1];
    int t = threadIdx.x, warp = t / 32, lane = t % 32;
    int first = blockIdx.x * TILE + warp * 32 * EACH + lane, key[EACH], rank[EACH];
    for (int digit = lane; digit <= DIGITS; digit += 32) starts[warp][digit] = 0;
    for (int j = 0; j < EACH; j++) {
        bool inside = first + 32 * j < n;
        key[j] = inside ? keys[first + 32 * j] : 0;
        int digit = inside ? key[j] >> shift & 255 : DIGITS;
        unsigned same = __match_any_sync(0xFFFFFFFF, digit);
        __syncwarp();
        int earlier = starts[warp][digit];
        rank[j] = earlier + __popc(same & ((1u << lane) - 1));
        __syncwarp();
        if (rank[j] == earlier) starts[warp][digit] = earlier + __popc(same);
    }
    __syncthreads();

    int start;
    BlockScan(storage).ExclusiveSum(totals[t], start);
    start += counts[t * gridDim.x + blockIdx.x];
    for (int w = 0; w < WARPS; w++) {
        int size = starts[w][t];
        starts[w][t] = start;
        start += size;
    }
    __syncthreads();

    for (int j = 0; j < EACH; j++) {
        int i = first + 32 * j;
        if (i >= n) continue;
        int place = starts[warp][key[j] >> shift & 255] + rank[j];
        if (new_keys) new_keys[place] = key[j];
        new_indices[place] = indices ? indices[i] : i;
    }
}

void solve(const int* keys, int* order, int n) {
    int tiles = (n + TILE - 1) / TILE, *spare_keys;
    cudaMalloc(&spare_keys, (2 * n + DIGITS * (tiles + 1)) * sizeof(int));
    int *spare_indices = spare_keys + n, *totals = spare_indices + n, *counts = totals + DIGITS;
    auto pass = [&](int shift, const int* keys, const int* indices, int* to_keys, int* to_indices) {
        count<<<tiles, THREADS>>>(keys, shift, counts, n);
        scan<<<DIGITS, THREADS>>>(counts, totals, tiles);
        move<<<tiles, THREADS>>>(keys, indices, shift, counts, totals, to_keys, to_indices, n);
    };
    pass(0, keys, nullptr, spare_keys, spare_indices);
    pass(8, spare_keys, spare_indices, nullptr, order);
    cudaFree(spare_keys);
}
