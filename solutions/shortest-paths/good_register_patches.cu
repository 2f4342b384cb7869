// Off the diagonal, a thread keeps a 2 by 2 patch in registers, so each value that it reads from
// shared memory serves two paths.

const int TILE = 32, PATCH = 2, SIDE = TILE / PATCH, FAR = 1000000000;

__device__ int load(const int* dist, int n, int row, int col) {
    return row < n && col < n ? dist[row * n + col] : FAR;
}

__global__ void close_diagonal(int* dist, int n, int k) {
    __shared__ int tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = k * TILE + y, col = k * TILE + x;
    int best = tile[y][x] = load(dist, n, row, col);
    for (int stop = 0; stop < TILE; stop++) {
        __syncthreads();
        int through = tile[y][stop] + tile[stop][x];
        if (through < best) tile[y][x] = best = through;
    }
    if (row < n && col < n) dist[row * n + col] = best;
}

// With `cross`, the tiles in row k and column k. Without it, all the others.
__global__ void relax(int* dist, int n, int k, bool cross) {
    __shared__ int left[TILE][TILE + 1], right[TILE][TILE];
    int i = blockIdx.y, j = blockIdx.x;
    if (cross) i = blockIdx.y ? j : k, j = blockIdx.y ? k : j;
    if ((i == k) + (j == k) != cross) return;
    auto for_patch = [](auto visit) {
        for (int p = 0; p < PATCH * PATCH; p++)
            visit(p, threadIdx.y + p / PATCH * SIDE, threadIdx.x + p % PATCH * SIDE);
    };

    int best[PATCH * PATCH];
    for_patch([&](int p, int y, int x) {
        best[p] = load(dist, n, i * TILE + y, j * TILE + x);
        left[y][x] = load(dist, n, i * TILE + y, k * TILE + x);
        right[y][x] = load(dist, n, k * TILE + y, j * TILE + x);
    });
    __syncthreads();
    for (int s = 0; s < TILE; s++)
        for_patch([&](int p, int y, int x) { best[p] = min(best[p], left[y][s] + right[s][x]); });
    for_patch([&](int p, int y, int x) {
        int row = i * TILE + y, col = j * TILE + x;
        if (row < n && col < n) dist[row * n + col] = best[p];
    });
}

void solve(int* dist, int n) {
    int tiles = (n + TILE - 1) / TILE;
    for (int k = 0; k < tiles; k++) {
        close_diagonal<<<1, dim3(TILE, TILE)>>>(dist, n, k);
        relax<<<dim3(tiles, 2), dim3(SIDE, SIDE)>>>(dist, n, k, true);
        relax<<<dim3(tiles, tiles), dim3(SIDE, SIDE)>>>(dist, n, k, false);
    }
}
