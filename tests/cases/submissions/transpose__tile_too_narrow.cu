// The tile has half the columns that the block has threads. Expected: out-of-bounds
// Says: uses tile\[0\]\[8\], but tile is declared as tile\[32\]\[8\]
__global__ void transpose(const float* a, float* out, int rows, int cols) {
    __shared__ float tile[32][8];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16, col = blockIdx.x * 16;
    tile[y][x] = row + y < rows && col + x < cols ? a[(row + y) * cols + col + x] : 0;  // <- here
    __syncthreads();
    if (col + y < cols && row + x < rows) out[(col + y) * rows + row + x] = tile[x][y];
}

void solve(const float* a, float* out, int rows, int cols) {
    transpose<<<dim3((cols + 15) / 16, (rows + 15) / 16), dim3(16, 16)>>>(a, out, rows, cols);
}
