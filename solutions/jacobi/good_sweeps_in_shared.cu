// A block makes four sweeps of its tile in shared memory for each trip to global memory. The tile
// has a halo, of which each sweep spoils one ring.

const int SWEEPS = 4, TILE = 32, INNER = TILE - 2 * SWEEPS, EACH = 4;

__global__ void sweep(const float* heat, float share, const float* old, float* next, int* moved,
                      int rows, int cols) {
    __shared__ float tiles[2][TILE][TILE];
    int x = threadIdx.x, top = threadIdx.y * EACH;
    int west = max(x - 1, 0), east = min(x + 1, TILE - 1);
    int col = blockIdx.x * INNER - SWEEPS + x, row = blockIdx.y * INNER - SWEEPS + top;

    // A thread keeps EACH cells of one column. Those beyond the edge have a weight of zero.
    float u[EACH], before[EACH], source[EACH], weight[EACH];
    for (int j = 0; j < EACH; j++) {
        bool inside = row + j >= 0 && row + j < rows && col >= 0 && col < cols;
        u[j] = inside ? old[(row + j) * cols + col] : 0.0f;
        source[j] = inside ? heat[(row + j) * cols + col] : 0.0f;
        weight[j] = inside ? share : 0.0f;
    }
    for (int s = 0; s < SWEEPS; s++) {
        auto tile = tiles[s % 2];
        for (int j = 0; j < EACH; j++) tile[top + j][x] = before[j] = u[j];
        __syncthreads();
        for (int j = 0; j < EACH; j++) {
            int y = top + j;
            float north = j > 0 ? before[j - 1] : tile[max(y - 1, 0)][x];
            float south = j + 1 < EACH ? before[j + 1] : tile[min(y + 1, TILE - 1)][x];
            u[j] = (source[j] + north + south + tile[y][west] + tile[y][east]) * weight[j];
        }
    }

    bool moving = false;
    for (int j = 0; j < EACH; j++) {
        bool own = min(x, top + j) >= SWEEPS && max(x, top + j) < TILE - SWEEPS;
        if (!own || row + j >= rows || col >= cols) continue;
        next[(row + j) * cols + col] = u[j];
        moving |= fabsf(u[j] - before[j]) > 1e-4f;
    }
    if (moved && __syncthreads_or(moving) && x + top == 0) atomicMax(moved, 1);
}

void solve(const float* heat, float leak, float* out, int rows, int cols) {
    dim3 blocks((cols + INNER - 1) / INNER, (rows + INNER - 1) / INNER), threads(TILE, TILE / EACH);
    float *other, share = 1.0f / (4.0f + leak);
    int *moved, going;
    cudaMalloc(&other, rows * cols * sizeof(float));
    cudaMalloc(&moved, sizeof(int));
    do {
        cudaMemset(moved, 0, sizeof(int));
        for (int left = 1; left >= 0; left--) {
            sweep<<<blocks, threads>>>(heat, share, out, other, nullptr, rows, cols);
            sweep<<<blocks, threads>>>(heat, share, other, out, left ? nullptr : moved, rows, cols);
        }
        cudaMemcpy(&going, moved, sizeof(int), cudaMemcpyDeviceToHost);
    } while (going);
    cudaFree(other);
    cudaFree(moved);
}
