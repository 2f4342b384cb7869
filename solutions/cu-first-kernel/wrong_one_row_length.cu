// Steps through the image as if its rows were as short as the window's.
// Expected: wrong-answer

__global__ void crop(const float* image, int top, int left, float gain, float* out, int cols,
                     int height, int width) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < height && col < width)
        out[row * width + col] = gain * image[(top + row) * width + left + col];
}

void solve(const float* image, int top, int left, float gain, float* out, int rows, int cols,
           int height, int width) {
    dim3 block(32, 8);
    dim3 grid((width + block.x - 1) / block.x, (height + block.y - 1) / block.y);
    crop<<<grid, block>>>(image, top, left, gain, out, cols, height, width);
}
