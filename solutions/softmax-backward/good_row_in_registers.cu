// A warp keeps its rows of y and dy in registers between the sum and the answer.
// Only the columns beyond 32 * KEPT are read again.

const int WARPS = 8;

template <int KEPT>
__global__ void backward(const float* y, const float* dy, float* dx, int rows, int cols) {
    int row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    int first = row * cols + threadIdx.x, rest = first + 32 * KEPT, end = (row + 1) * cols;

    float weight[KEPT], slope[KEPT], total = 0.0f;
#pragma unroll
    for (int j = 0; j < KEPT; j++) {
        int i = first + 32 * j;
        weight[j] = i < end ? y[i] : 0.0f;
        slope[j] = i < end ? dy[i] : 0.0f;
        total += weight[j] * slope[j];
    }
    for (int i = rest; i < end; i += 32) total += y[i] * dy[i];
    for (int distance = 16; distance > 0; distance /= 2)
        total += __shfl_xor_sync(0xffffffff, total, distance);

#pragma unroll
    for (int j = 0; j < KEPT; j++)
        if (first + 32 * j < end) dx[first + 32 * j] = weight[j] * (slope[j] - total);
    for (int i = rest; i < end; i += 32) dx[i] = y[i] * (dy[i] - total);
}

void solve(const float* y, const float* dy, float* dx, int rows, int cols) {
    dim3 blocks((rows + WARPS - 1) / WARPS), threads(32, WARPS);
    if (cols <= 256) backward<8><<<blocks, threads>>>(y, dy, dx, rows, cols);
    else backward<32><<<blocks, threads>>>(y, dy, dx, rows, cols);
}
