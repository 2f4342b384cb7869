// Half a warp for each row, which leaves fewer lanes idle at a row's end.

const int LANES = 16, ROWS = 16;

__global__ void multiply(const int* starts, const int* columns, const float* values, const float* x,
                         float* y, int rows) {
    int row = blockIdx.x * ROWS + threadIdx.y;
    float total = 0.0f;
    if (row < rows)
        for (int i = starts[row] + threadIdx.x, end = starts[row + 1]; i < end; i += LANES)
            total += values[i] * x[columns[i]];
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        total += __shfl_down_sync(0xFFFFFFFF, total, distance, LANES);
    if (row < rows && threadIdx.x == 0) y[row] = total;
}

void solve(const int* starts, const int* columns, const float* values, const float* x, float* y,
           int rows, int nnz) {
    multiply<<<(rows + ROWS - 1) / ROWS, dim3(LANES, ROWS)>>>(starts, columns, values, x, y, rows);
}
