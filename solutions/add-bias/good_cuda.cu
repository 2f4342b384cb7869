// One thread for each element, with x along the rows.

__global__ void add_bias(const float* x, const float* bias, float* out, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && col < cols) out[row * cols + col] = x[row * cols + col] + bias[col];
}

void solve(const float* x, const float* bias, float* out, int rows, int cols) {
    dim3 threads(32, 8);
    dim3 blocks((cols + threads.x - 1) / threads.x, (rows + threads.y - 1) / threads.y);
    add_bias<<<blocks, threads>>>(x, bias, out, rows, cols);
}
