// Mend an access out of bounds. README.md has the lesson.

const int WIDTH = 32, HEIGHT = 8;

// TODO: this is right for a 64 by 64 image. Make it right for every shape.
__global__ void max_pool(const float* image, float* out, int rows, int cols) {
    int out_rows = (rows + 1) / 2, out_cols = (cols + 1) / 2;
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < out_rows || col < out_cols) {
        int top = 2 * row, left = 2 * col;
        int bottom = top + 1, right = left + 1;
        float upper = fmaxf(image[top * cols + left], image[top * cols + right]);
        float lower = fmaxf(image[bottom * cols + left], image[bottom * cols + right]);
        out[row * out_cols + col] = fmaxf(upper, lower);
    }
}

void solve(const float* image, float* out, int rows, int cols) {
    int out_rows = (rows + 1) / 2, out_cols = (cols + 1) / 2;
    dim3 blocks((out_cols + WIDTH - 1) / WIDTH, (out_rows + HEIGHT - 1) / HEIGHT);
    max_pool<<<blocks, dim3(WIDTH, HEIGHT)>>>(image, out, rows, cols);
}
