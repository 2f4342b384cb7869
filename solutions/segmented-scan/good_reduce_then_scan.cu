// The tiles' pairs are found first, so that the output is written only once.

#include <cub/block/block_scan.cuh>

const int THREADS = 128, EACH = 4, TILE = THREADS * EACH;

struct Pair {
    int flag, total;
};

struct Join {
    __device__ Pair operator()(Pair left, Pair right) const {
        return right.flag ? right : Pair{left.flag, left.total + right.total};
    }
};

// With no `out`, this writes each tile's pair. With one, it scans on from the tile before.
__global__ void scan_tiles(const int* x, const unsigned char* heads, int* totals,
                           unsigned char* flags, int* out, int n) {
    using BlockScan = cub::BlockScan<Pair, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ BlockScan::TempStorage storage;
    int first = blockIdx.x * TILE + threadIdx.x * EACH;
    Pair pairs[EACH] = {}, whole;
    for (int j = 0; j < EACH; j++)
        if (first + j < n) pairs[j] = {heads[first + j], x[first + j]};
    BlockScan(storage).InclusiveScan(pairs, pairs, Join(), whole);
    if (out) {
        Pair carry = {0, blockIdx.x > 0 ? totals[blockIdx.x - 1] : 0};
        for (int j = 0; j < EACH; j++)
            if (first + j < n) out[first + j] = Join()(carry, pairs[j]).total;
    } else if (threadIdx.x == 0) {
        totals[blockIdx.x] = whole.total;
        flags[blockIdx.x] = whole.flag;
    }
}

void solve(const int* x, const unsigned char* heads, int* out, int n) {
    int tiles = (n + TILE - 1) / TILE, *scanned;
    cudaMalloc(&scanned, tiles * (2 * sizeof(int) + 1));
    if (tiles > 1) {
        int* totals = scanned + tiles;
        unsigned char* flags = (unsigned char*)(totals + tiles);
        scan_tiles<<<tiles, THREADS>>>(x, heads, totals, flags, nullptr, n);
        solve(totals, flags, scanned, tiles);
    }
    scan_tiles<<<tiles, THREADS>>>(x, heads, scanned, nullptr, out, n);
    cudaFree(scanned);
}
