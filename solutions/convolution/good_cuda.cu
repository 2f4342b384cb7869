// The filter in constant memory, and the pixels in a shared tile with its halo.

const int SIDE = 5, RADIUS = SIDE / 2;
const int TILE = 32;  // A warp then reads one row of the tile, which has no bank conflict.
const int WIDTH = TILE + 2 * RADIUS;

__constant__ float weights[SIDE][SIDE] = {
    {9, 6, 3, 1, 1},
    {7, 12, 8, 4, 1},
    {2, 9, 16, 6, 2},
    {1, 3, 7, 10, 4},
    {1, 2, 3, 5, 5},
};
const float WEIGHTS_TOTAL = 128;

__global__ void convolve(const float* image, float* out, int rows, int cols) {
    __shared__ float tile[WIDTH][WIDTH];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    int tx = threadIdx.x, ty = threadIdx.y;

    for (int y = ty; y < WIDTH; y += TILE)
        for (int x = tx; x < WIDTH; x += TILE) {
            int row = top - RADIUS + y, col = left - RADIUS + x;
            bool inside = 0 <= row && row < rows && 0 <= col && col < cols;
            tile[y][x] = inside ? image[row * cols + col] : 0.0f;
        }
    __syncthreads();

    if (top + ty < rows && left + tx < cols) {
        float total = 0.0f;
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++) total += weights[i][j] * tile[ty + i][tx + j];
        out[(top + ty) * cols + left + tx] = total / WEIGHTS_TOTAL;
    }
}

void solve(const float* image, float* out, int rows, int cols) {
    dim3 blocks((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
    convolve<<<blocks, dim3(TILE, TILE)>>>(image, out, rows, cols);
}
