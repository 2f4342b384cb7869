// No shared tile: each thread makes 4 by 4 outputs, so each value that it loads serves four.
//
// Expected: full-marks

const int SIDE = 16, PATCH = 4, TILE = SIDE * PATCH;

__global__ void matmul(const float* a, const float* b, float* out, int m, int k, int n) {
    int top = blockIdx.y * TILE + threadIdx.y * PATCH;
    int left = blockIdx.x * TILE + threadIdx.x * PATCH;
    float sums[PATCH][PATCH] = {};
    // Beyond an edge the last row or column is read again, and its sums are never stored.
    for (int i = 0; i < k; i++)
        for (int r = 0; r < PATCH; r++)
            for (int c = 0; c < PATCH; c++)
                sums[r][c] += a[min(top + r, m - 1) * k + i] * b[i * n + min(left + c, n - 1)];
    for (int r = 0; r < PATCH; r++)
        for (int c = 0; c < PATCH; c++)
            if (top + r < m && left + c < n) out[(top + r) * n + left + c] = sums[r][c];
}

void solve(const float* a, const float* b, float* out, int m, int k, int n) {
    dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    matmul<<<blocks, dim3(SIDE, SIDE)>>>(a, b, out, m, k, n);
}
