// One tiled kernel, launched twice. The first launch applies GELU before it stores.

const int TILE = 16;

__device__ float gelu(float z) {
    return 0.5f * z * (1.0f + tanhf(0.7978846f * (z + 0.044715f * z * z * z)));
}

template <bool ACTIVATE>
__global__ void dense(const float* a, const float* w, const float* bias, float* out,
                      int m, int k, int n) {
    __shared__ float a_tile[TILE][TILE], w_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int col = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;

    float total = 0.0f;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f;
        w_tile[y][x] = start + y < k && col < n ? w[(start + y) * n + col] : 0.0f;
        __syncthreads();
        for (int i = 0; i < TILE; i++) total += a_tile[y][i] * w_tile[i][x];
        __syncthreads();
    }
    if (row < m && col < n) {
        total += bias[col];
        out[row * n + col] = ACTIVATE ? gelu(total) : total;
    }
}

dim3 tiles_over(int rows, int cols) {
    return dim3((cols + TILE - 1) / TILE, (rows + TILE - 1) / TILE);
}

void solve(const float* x, const float* w1, const float* b1, const float* w2, const float* b2,
           float* out, int tokens, int width, int hidden) {
    float* inner;
    cudaMalloc(&inner, tokens * hidden * sizeof(float));
    dim3 threads(TILE, TILE);
    dense<true><<<tiles_over(tokens, hidden), threads>>>(x, w1, b1, inner, tokens, width, hidden);
    dense<false><<<tiles_over(tokens, width), threads>>>(inner, w2, b2, out, tokens, hidden, width);
    cudaFree(inner);
}
