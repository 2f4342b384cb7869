// Each thread that still moves raises the flag itself, and the host asks after every 12 sweeps.

__global__ void sweep(const float* heat, float leak, const float* old, float* next, int* moved,
                      int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows || col >= cols) return;
    int i = row * cols + col;
    float total = heat[i];
    if (row > 0) total += old[i - cols];
    if (row + 1 < rows) total += old[i + cols];
    if (col > 0) total += old[i - 1];
    if (col + 1 < cols) total += old[i + 1];
    float value = next[i] = total / (4.0f + leak);
    if (moved && fabsf(value - old[i]) > 1e-4f) atomicMax(moved, 1);
}

void solve(const float* heat, float leak, float* out, int rows, int cols) {
    dim3 blocks((cols + 31) / 32, (rows + 7) / 8), threads(32, 8);
    float* other;
    int *moved, going;
    cudaMalloc(&other, rows * cols * sizeof(float));
    cudaMalloc(&moved, sizeof(int));
    do {
        cudaMemset(moved, 0, sizeof(int));
        for (int left = 5; left >= 0; left--) {
            sweep<<<blocks, threads>>>(heat, leak, out, other, nullptr, rows, cols);
            sweep<<<blocks, threads>>>(heat, leak, other, out, left ? nullptr : moved, rows, cols);
        }
        cudaMemcpy(&going, moved, sizeof(int), cudaMemcpyDeviceToHost);
    } while (going);
    cudaFree(other);
    cudaFree(moved);
}
