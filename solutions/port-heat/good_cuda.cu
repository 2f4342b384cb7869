// A launch for each step, between two buffers that take turns.

__global__ void heat_step(const float* before, float rate, float* after, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows || col >= cols) return;
    int i = row * cols + col;
    float heat = before[i];
    if (0 < row && row < rows - 1 && 0 < col && col < cols - 1) {
        float around = before[i - cols] + before[i + cols] + before[i - 1] + before[i + 1];
        heat += rate * (around - 4.0f * heat);
    }
    after[i] = heat;
}

void solve(const float* plate, float rate, int steps, float* out, int rows, int cols) {
    dim3 threads(32, 8);
    dim3 blocks((cols + threads.x - 1) / threads.x, (rows + threads.y - 1) / threads.y);
    float* spare;
    cudaMalloc(&spare, rows * cols * sizeof(float));

    const float* before = plate;
    for (int steps_left = steps; steps_left > 0; steps_left--) {
        float* after = steps_left % 2 ? out : spare;  // So that the last step lands in out.
        heat_step<<<blocks, threads>>>(before, rate, after, rows, cols);
        before = after;
    }
    cudaFree(spare);
}
