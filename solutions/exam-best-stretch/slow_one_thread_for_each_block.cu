// Each tile is walked by one thread.
//
// Expected: slow

#include <climits>

const int TILE = 1024;
const int NONE = INT_MIN / 2;  // The best of no days. Twice this still fits.

struct Piece {
    int total, from_start, to_end, best;
};

__device__ Piece piece_of(int gain) { return {gain, gain, gain, gain}; }
__device__ Piece piece_of(Piece piece) { return piece; }

__device__ Piece join(Piece a, Piece b) {
    return {a.total + b.total, max(a.from_start, a.total + b.from_start),
            max(b.to_end, a.to_end + b.total), max(max(a.best, b.best), a.to_end + b.from_start)};
}

template <class Item>
__global__ void reduce(const Item* items, int n, Piece* pieces, int* best) {
    Piece own = {0, NONE, NONE, NONE};
    for (int i = blockIdx.x * TILE; i < min(n, (int)(blockIdx.x + 1) * TILE); i++)
        own = join(own, piece_of(items[i]));
    pieces[blockIdx.x] = own;
    if (gridDim.x == 1) *best = own.best;
}

template <class Item>
void reduce_all(const Item* items, int n, int* best) {
    int blocks = (n + TILE - 1) / TILE;
    Piece* pieces;
    cudaMalloc(&pieces, blocks * sizeof(Piece));
    reduce<<<blocks, 1>>>(items, n, pieces, best);
    if (blocks > 1) reduce_all(pieces, blocks, best);
    cudaFree(pieces);
}

void solve(const int* gains, int* best, int n) { reduce_all(gains, n, best); }
