// A padded tile in shared memory, so that both the load and the store are coalesced.

const int TILE = 32, ROWS_AT_ONCE = 8;

__global__ void transpose(const float* a, float* out, int rows, int cols) {
    __shared__ float tile[TILE][TILE + 1];  // Puts each element of a column in a bank of its own.
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;

    for (int y = threadIdx.y; y < TILE; y += ROWS_AT_ONCE)
        if (top + y < rows && left + x < cols) tile[y][x] = a[(top + y) * cols + left + x];
    __syncthreads();
    for (int y = threadIdx.y; y < TILE; y += ROWS_AT_ONCE)
        if (left + y < cols && top + x < rows) out[(left + y) * rows + top + x] = tile[x][y];
}

void solve(const float* a, float* out, int rows, int cols) {
    dim3 blocks((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
    transpose<<<blocks, dim3(TILE, ROWS_AT_ONCE)>>>(a, out, rows, cols);
}
