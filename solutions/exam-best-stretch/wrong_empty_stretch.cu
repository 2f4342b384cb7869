// A stretch of no days counts, so the answer is never negative.
//
// Expected: wrong-answer

const int THREADS = 256, EACH = 4, TILE = THREADS * EACH;

struct Piece {
    int total, from_start, to_end, best;
};

__device__ Piece piece_of(int gain) { return {gain, gain, gain, gain}; }
__device__ Piece piece_of(Piece piece) { return piece; }

__device__ Piece join(Piece a, Piece b) {
    return {a.total + b.total, max(a.from_start, a.total + b.from_start),
            max(b.to_end, a.to_end + b.total), max(max(a.best, b.best), a.to_end + b.from_start)};
}

// Lane 0 gets the piece of the first `lanes` lanes.
__device__ Piece join_lanes(Piece own, int lanes) {
    for (int step = 1; step < lanes; step *= 2) {
        auto next = [&](int value) { return __shfl_down_sync(0xFFFFFFFF, value, step); };
        own = join(own, {next(own.total), next(own.from_start), next(own.to_end), next(own.best)});
    }
    return own;
}

template <class Item>
__global__ void reduce(const Item* items, int n, Piece* pieces, int* best) {
    __shared__ Piece of_warps[THREADS / 32];
    int t = threadIdx.x, first = blockIdx.x * TILE + t * EACH;
    Piece own = {};
    for (int i = first; i < first + EACH; i++)
        if (i < n) own = join(own, piece_of(items[i]));
    own = join_lanes(own, 32);
    if (t % 32 == 0) of_warps[t / 32] = own;
    __syncthreads();
    own = join_lanes(of_warps[t % (THREADS / 32)], THREADS / 32);
    if (t > 0) return;
    pieces[blockIdx.x] = own;
    if (gridDim.x == 1) *best = own.best;
}

template <class Item>
void reduce_all(const Item* items, int n, int* best) {
    int blocks = (n + TILE - 1) / TILE;
    Piece* pieces;
    cudaMalloc(&pieces, blocks * sizeof(Piece));
    reduce<<<blocks, THREADS>>>(items, n, pieces, best);
    if (blocks > 1) reduce_all(pieces, blocks, best);
    cudaFree(pieces);
}

void solve(const int* gains, int* best, int n) { reduce_all(gains, n, best); }
