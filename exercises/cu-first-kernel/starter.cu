// A first kernel in CUDA C++. README.md has the lesson.

__global__ void crop(const float* image, int top, int left, float gain, float* out, int cols,
                     int height, int width) {
    // TODO: find this thread's row and column of out.
    // TODO: if it has one, write that element.
}

void solve(const float* image, int top, int left, float gain, float* out, int rows, int cols,
           int height, int width) {
    dim3 block(32, 8);
    dim3 grid(1, 1);  // TODO: enough blocks to cover out.
    crop<<<grid, block>>>(image, top, left, gain, out, cols, height, width);
}
