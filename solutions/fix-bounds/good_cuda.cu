// Both axes are guarded, and a square that is cut short reads its last row or column twice.

__global__ void max_pool(const float* image, float* out, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    int top = 2 * row, left = 2 * col;
    if (top < rows && left < cols) {
        int bottom = min(top + 1, rows - 1), right = min(left + 1, cols - 1);
        float upper = fmaxf(image[top * cols + left], image[top * cols + right]);
        float lower = fmaxf(image[bottom * cols + left], image[bottom * cols + right]);
        out[row * ((cols + 1) / 2) + col] = fmaxf(upper, lower);
    }
}

void solve(const float* image, float* out, int rows, int cols) {
    int out_rows = (rows + 1) / 2, out_cols = (cols + 1) / 2;
    dim3 threads(32, 8);
    dim3 blocks((out_cols + threads.x - 1) / threads.x, (out_rows + threads.y - 1) / threads.y);
    max_pool<<<blocks, threads>>>(image, out, rows, cols);
}
