// Guards only the flat index, so a thread past the end of a row writes into the next row.
// Expected: race

__global__ void crop(const float* image, int top, int left, float gain, float* out, int cols,
                     int height, int width) {
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row * width + col < height * width)
        out[row * width + col] = gain * image[(top + row) * cols + left + min(col, width - 1)];
}

void solve(const float* image, int top, int left, float gain, float* out, int rows, int cols,
           int height, int width) {
    dim3 block(32, 8);
    dim3 grid((width + block.x - 1) / block.x, (height + block.y - 1) / block.y);
    crop<<<grid, block>>>(image, top, left, gain, out, cols, height, width);
}
