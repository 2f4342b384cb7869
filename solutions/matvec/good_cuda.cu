// A warp for each row: coalesced loads, then five shuffles.

const int WARPS = 8;

__global__ void matvec(const float* a, const float* x, float* out, int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    float total = 0.0f;
    for (int col = lane; col < cols; col += 32) total += a[row * cols + col] * x[col];
    for (int offset = 16; offset > 0; offset /= 2)
        total += __shfl_down_sync(0xffffffff, total, offset);
    if (lane == 0) out[row] = total;
}

void solve(const float* a, const float* x, float* out, int rows, int cols) {
    matvec<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(a, x, out, rows, cols);
}
