// A warp has a patch of 4 by 8 pixels.

__global__ void escape(const int* xs, const int* ys, int* out, int cols, int rows) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= rows || col >= cols) return;
    int x0 = xs[col], y0 = ys[row], x = 0, y = 0, steps = 0;
    for (; steps < 255 && x * x + y * y <= 4 << 24; steps++) {
        int next = ((x * x - y * y) >> 12) + x0;
        y = ((x * y) >> 11) + y0;
        x = next;
    }
    out[row * cols + col] = steps;
}

void solve(const int* xs, const int* ys, int* out, int cols, int rows) {
    escape<<<dim3((cols + 3) / 4, (rows + 15) / 16), dim3(4, 16)>>>(xs, ys, out, cols, rows);
}
