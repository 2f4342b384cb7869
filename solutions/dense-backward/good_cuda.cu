// The kernel for dw has dy's tiles at hand, so it adds up db too.

const int TILE = 16;
using Tile = float[TILE][TILE + 1];

template <bool TURNED>
__device__ void load(Tile& tile, const float* a, int rows, int cols, int top, int left) {
    int x = threadIdx.x, y = threadIdx.y;
    (TURNED ? tile[x][y] : tile[y][x]) =
        top + y < rows && left + x < cols ? a[(top + y) * cols + left + x] : 0.0f;
}

template <bool IS_DW>
__global__ void product(const float* a, const float* b, float* out, float* db, int rows, int cols,
                        int depth) {
    __shared__ Tile a_tile, b_tile;
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    float total = 0.0f, column = 0.0f;
    for (int start = 0; start < depth; start += TILE) {
        if (IS_DW) {
            load<true>(a_tile, a, depth, rows, start, top);
            load<false>(b_tile, b, depth, cols, start, left);
        } else {
            load<false>(a_tile, a, rows, depth, top, start);
            load<true>(b_tile, b, cols, depth, left, start);
        }
        __syncthreads();
        for (int i = 0; i < TILE; i++) {
            total += a_tile[y][i] * b_tile[i][x];
            column += b_tile[i][x];
        }
        __syncthreads();
    }
    if (top + y < rows && left + x < cols) out[(top + y) * cols + left + x] = total;
    if (IS_DW && top + y == 0 && left + x < cols) db[left + x] = column;
}

void solve(const float* x, const float* w, const float* dy, float* dx, float* dw, float* db, int m,
           int k, int n) {
    auto tiles = [](int extent) { return (extent + TILE - 1) / TILE; };
    product<false><<<dim3(tiles(k), tiles(m)), dim3(TILE, TILE)>>>(dy, w, dx, db, m, k, n);
    product<true><<<dim3(tiles(n), tiles(k)), dim3(TILE, TILE)>>>(x, dy, dw, db, k, n, m);
}
