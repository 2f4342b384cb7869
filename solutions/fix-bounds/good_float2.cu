// Where the width is even, each row of a square is one 8-byte load, so no sector is asked for
// twice.

__device__ float larger_of_pair(const float* line, int left, int cols) {
    if (cols % 2) return fmaxf(line[left], line[min(left + 1, cols - 1)]);
    float2 pair = *(const float2*)(line + left);
    return fmaxf(pair.x, pair.y);
}

__global__ void max_pool(const float* image, float* out, int rows, int cols) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (2 * row >= rows || 2 * col >= cols) return;
    const float* line = image + (size_t)2 * row * cols;
    float peak = larger_of_pair(line, 2 * col, cols);
    if (2 * row + 1 < rows) peak = fmaxf(peak, larger_of_pair(line + cols, 2 * col, cols));
    out[row * ((cols + 1) / 2) + col] = peak;
}

void solve(const float* image, float* out, int rows, int cols) {
    max_pool<<<dim3((cols + 63) / 64, (rows + 15) / 16), dim3(32, 8)>>>(image, out, rows, cols);
}
