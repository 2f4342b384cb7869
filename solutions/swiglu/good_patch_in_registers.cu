// Each thread makes 4 by 2 outputs, and so keeps 16 sums.

const int SIDE = 16, ROWS = 4, COLS = 2;

__device__ float element(const float* matrix, int row, int col, int rows, int cols) {
    return row < rows && col < cols ? matrix[row * cols + col] : 0.0f;
}

__global__ void swiglu(const float* x, const float* w_gate, const float* w_up, float* out, int m,
                       int k, int n) {
    __shared__ float x_tile[ROWS][SIDE][SIDE];
    __shared__ float gate_tile[COLS][SIDE][SIDE], up_tile[COLS][SIDE][SIDE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * ROWS * SIDE + ty, col = blockIdx.x * COLS * SIDE + tx;
    float gate[ROWS][COLS] = {}, up[ROWS][COLS] = {};
    for (int start = 0; start < k; start += SIDE) {
        for (int r = 0; r < ROWS; r++)
            x_tile[r][ty][tx] = element(x, row + r * SIDE, start + tx, m, k);
        for (int c = 0; c < COLS; c++) {
            gate_tile[c][ty][tx] = element(w_gate, start + ty, col + c * SIDE, k, n);
            up_tile[c][ty][tx] = element(w_up, start + ty, col + c * SIDE, k, n);
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < SIDE; i++)
            for (int r = 0; r < ROWS; r++)
                for (int c = 0; c < COLS; c++) {
                    gate[r][c] += x_tile[r][ty][i] * gate_tile[c][i][tx];
                    up[r][c] += x_tile[r][ty][i] * up_tile[c][i][tx];
                }
        __syncthreads();
    }
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        for (int c = 0; c < COLS; c++)
            if (row + r * SIDE < m && col + c * SIDE < n)
                out[(row + r * SIDE) * n + col + c * SIDE] =
                    gate[r][c] / (1.0f + expf(-gate[r][c])) * up[r][c];
}

void solve(const float* x, const float* w_gate, const float* w_up, float* out, int m, int k,
           int n) {
    dim3 blocks((n + COLS * SIDE - 1) / (COLS * SIDE), (m + ROWS * SIDE - 1) / (ROWS * SIDE));
    swiglu<<<blocks, dim3(SIDE, SIDE)>>>(x, w_gate, w_up, out, m, k, n);
}
