// The threads of a warp take 32 different rows, so each touches a sector of its own.
// Expected: slow

__global__ void crop(const float* image, int top, int left, float gain, float* out, int cols,
                     int height, int width) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    int col = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < height && col < width)
        out[row * width + col] = gain * image[(top + row) * cols + left + col];
}

void solve(const float* image, int top, int left, float gain, float* out, int rows, int cols,
           int height, int width) {
    dim3 block(32, 8);
    dim3 grid((height + block.x - 1) / block.x, (width + block.y - 1) / block.y);
    crop<<<grid, block>>>(image, top, left, gain, out, cols, height, width);
}
