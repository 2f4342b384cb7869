// A warp for each row, so that every load reads 32 neighbouring values.

const int WARPS = 8;

__global__ void row_sums(const float* a, float* out, int rows, int cols) {
    int row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    float total = 0.0f;
    for (int col = threadIdx.x; col < cols; col += 32) total += a[row * cols + col];
    atomicAdd(&out[row], total);
}

void solve(const float* a, float* out, int rows, int cols) {
    row_sums<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(a, out, rows, cols);
}
