// Tiles of 32, so half as many rounds. One kernel serves all three phases.

const int TILE = 32, FAR = 1000000000;

// `on_stops` is how many of the tile's two indices are k: 2, 1 and 0 in turn.
__global__ void relax(int* dist, int n, int k, int on_stops) {
    __shared__ int left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y, j = blockIdx.x;
    if ((i == k) + (j == k) != on_stops) return;
    auto load = [&](int row, int col) { return row < n && col < n ? dist[row * n + col] : FAR; };
    int row = i * TILE + y, col = j * TILE + x, best = load(row, col);
    left[y][x] = load(row, k * TILE + x);
    right[y][x] = load(k * TILE + y, col);
    __syncthreads();
    for (int stop = 0; stop < TILE; stop++) {
        int through = left[y][stop] + right[stop][x];
        if (on_stops == 2) {
            if (through < best) left[y][x] = right[y][x] = through;
            __syncthreads();
        }
        best = min(best, through);
    }
    if (row < n && col < n) dist[row * n + col] = best;
}

void solve(int* dist, int n) {
    int tiles = (n + TILE - 1) / TILE;
    for (int k = 0; k < tiles; k++)
        for (int on_stops = 2; on_stops >= 0; on_stops--)
            relax<<<dim3(tiles, tiles), dim3(TILE, TILE)>>>(dist, n, k, on_stops);
}
