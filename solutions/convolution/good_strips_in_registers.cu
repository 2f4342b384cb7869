// No tile: each thread makes a strip of 8 pixels, and uses each load for up to 5 of them.
//
// Expected: full-marks

const int SIDE = 5, RADIUS = 2, STRIP = 8, WIDTH = 64;
__constant__ float weights[SIDE][SIDE] = {
    {9, 6, 3, 1, 1}, {7, 12, 8, 4, 1}, {2, 9, 16, 6, 2}, {1, 3, 7, 10, 4}, {1, 2, 3, 5, 5}};

__global__ void convolve(const float* image, float* out, int rows, int cols) {
    int col = blockIdx.x * WIDTH + threadIdx.x, top = blockIdx.y * STRIP;
    float sums[STRIP] = {};
    #pragma unroll
    for (int i = 0; i < STRIP + 2 * RADIUS; i++)
        for (int j = 0; j < SIDE; j++) {
            int y = top + i - RADIUS, x = col + j - RADIUS;
            float pixel = 0 <= y && y < rows && 0 <= x && x < cols ? image[y * cols + x] : 0;
            for (int r = 0; r < STRIP; r++)
                if (r <= i && i < r + SIDE) sums[r] += weights[i - r][j] * pixel;
        }
    for (int r = 0; r < STRIP; r++)
        if (top + r < rows && col < cols) out[(top + r) * cols + col] = sums[r] / 128;
}

void solve(const float* image, float* out, int rows, int cols) {
    dim3 blocks((cols + WIDTH - 1) / WIDTH, (rows + STRIP - 1) / STRIP);
    convolve<<<blocks, WIDTH>>>(image, out, rows, cols);
}
