// Tiles of 32 by 32 with four outputs for each thread. A second kernel adds the slices in order.

const int TILE = 32, ROWS = 8, EACH = TILE / ROWS;

__global__ void matmul(const float* a, const float* b, float* parts, int m, int k, int n) {
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, top = blockIdx.y * TILE, col = blockIdx.x * TILE + x;
    float sums[EACH] = {};
    for (int start = blockIdx.z * TILE; start < k; start += gridDim.z * TILE) {
        for (int j = 0, y = threadIdx.y; j < EACH; j++, y += ROWS) {
            a_tile[y][x] = top + y < m && start + x < k ? a[(top + y) * k + start + x] : 0;
            b_tile[y][x] = start + y < k && col < n ? b[(start + y) * n + col] : 0;
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; i++)
            for (int j = 0; j < EACH; j++) sums[j] += a_tile[threadIdx.y + j * ROWS][i] * b_tile[i][x];
        __syncthreads();
    }
    for (int j = 0, row = top + threadIdx.y; j < EACH; j++, row += ROWS)
        if (row < m && col < n) parts[(blockIdx.z * m + row) * n + col] = sums[j];
}

__global__ void add_slices(const float* parts, float* out, int size, int slices) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= size) return;
    float total = 0;
#pragma unroll 16
    for (int slice = 0; slice < slices; slice++) total += parts[slice * size + i];
    out[i] = total;
}

void solve(const float* a, const float* b, float* out, int m, int k, int n) {
    auto tiles = [](int size) { return (size + TILE - 1) / TILE; };
    int sms;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    int slices = max(1, min(4 * sms / (tiles(m) * tiles(n)), tiles(k)));
    float* parts;
    cudaMalloc(&parts, sizeof(float) * slices * m * n);
    matmul<<<dim3(tiles(n), tiles(m), slices), dim3(TILE, ROWS)>>>(a, b, parts, m, k, n);
    add_slices<<<(m * n + 63) / 64, 64>>>(parts, out, m * n, slices);
    cudaFree(parts);
}
