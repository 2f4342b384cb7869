// Each block walks along the sum with a tile of each matrix in shared memory.

const int TILE = 16;

__global__ void matmul(const float* a, const float* b, float* out, int m, int k, int n) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int col = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;

    float total = 0.0f;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0.0f;
        __syncthreads();
        for (int i = 0; i < TILE; i++) total += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && col < n) out[row * n + col] = total;
}

void solve(const float* a, const float* b, float* out, int m, int k, int n) {
    dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    matmul<<<blocks, dim3(TILE, TILE)>>>(a, b, out, m, k, n);
}
