// Status and total share one 64-bit word, so no fence is needed. A warp looks at 32 tiles at once.

#include <cub/block/block_scan.cuh>

const int THREADS = 256, EACH = 4, TILE = THREADS * EACH;
const unsigned ALL_LANES = 0xFFFFFFFF;
using Word = unsigned long long;
const Word OWN = 1ull << 32, RUNNING = 2ull << 32;

__device__ unsigned look_back(Word* words, int tile, int lane) {
    unsigned before = 0, running = 0;
    for (int at = tile - 1 - lane; !running; at -= 32) {
        Word word = at < 0 ? RUNNING : 0;
        while (!word) word = atomicAdd(&words[at], 0);
        running = __ballot_sync(ALL_LANES, word >= RUNNING);
        bool counts = !running || lane < __ffs(running);
        unsigned sum = counts ? (unsigned)word : 0;
        for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, step);
        before += sum;
    }
    return before;
}

__global__ void scan(const int* x, int* out, int n, Word* tickets, Word* words) {
    using BlockScan = cub::BlockScan<unsigned, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ BlockScan::TempStorage storage;
    __shared__ unsigned tile, before;
    int t = threadIdx.x;
    if (t == 0) tile = atomicAdd(tickets, 1);
    __syncthreads();

    int first = tile * TILE + t * EACH;
    unsigned values[EACH], total;
    for (int j = 0; j < EACH; j++) values[j] = first + j < n ? x[first + j] : 0;
    BlockScan(storage).InclusiveSum(values, values, total);
    if (t < 32) {
        if (t == 0) atomicExch(&words[tile], OWN | total);
        unsigned found = look_back(words, tile, t);
        if (t == 0) {
            before = found;
            atomicExch(&words[tile], RUNNING | (found + total));
        }
    }
    __syncthreads();
    for (int j = 0; j < EACH; j++)
        if (first + j < n) out[first + j] = before + values[j];
}

void solve(const int* x, int* out, int n) {
    int tiles = (n + TILE - 1) / TILE;
    Word* scratch;
    cudaMalloc(&scratch, (1 + tiles) * sizeof(Word));
    cudaMemset(scratch, 0, (1 + tiles) * sizeof(Word));
    scan<<<tiles, THREADS>>>(x, out, n, scratch, scratch + 1);
    cudaFree(scratch);
}
