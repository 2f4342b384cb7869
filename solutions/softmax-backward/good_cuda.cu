// A warp finds its row's sum, and writes the row while it is in the cache.

const int WARPS = 8;

__global__ void backward(const float* y, const float* dy, float* dx, int rows, int cols) {
    int row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    int first = row * cols + threadIdx.x, end = (row + 1) * cols;
    float total = 0.0f;
    for (int i = first; i < end; i += 32) total += y[i] * dy[i];
    for (int distance = 16; distance > 0; distance /= 2)
        total += __shfl_xor_sync(0xFFFFFFFF, total, distance);
    for (int i = first; i < end; i += 32) dx[i] = y[i] * (dy[i] - total);
}

void solve(const float* y, const float* dy, float* dx, int rows, int cols) {
    backward<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(y, dy, dx, rows, cols);
}
