// A patch of 8 by 8 sums for each thread, so that a block covers 128 by 128 outputs.
//
// Expected: full-marks

const int TILE = 128;  // A block's outputs, each way.
const int PATCH = 8;   // A thread's outputs, each way.
const int DEPTH = 8;   // Steps along the sum in one pair of tiles.

__device__ float4 load_four(const float* matrix, int row, int col, int rows, int cols) {
    if (row < rows && col < cols)
        return *reinterpret_cast<const float4*>(&matrix[row * cols + col]);
    return make_float4(0, 0, 0, 0);
}

__device__ void store_four(float* place, float4 four) { *reinterpret_cast<float4*>(place) = four; }

// A thread's rows, and its columns, are two groups of four that lie half a tile apart. Eight in a
// row would put neighbouring threads in the same banks.
__device__ int place_in_tile(int thread, int i) { return i / 4 * (TILE / 2) + thread * 4 + i % 4; }

__device__ void load_part(float* part, const float* tile_row, int thread) {
    for (int i = 0; i < PATCH; i += 4) {
        float4 four = *reinterpret_cast<const float4*>(&tile_row[place_in_tile(thread, i)]);
        part[i] = four.x, part[i + 1] = four.y, part[i + 2] = four.z, part[i + 3] = four.w;
    }
}

__global__ void matmul(const float* a, const float* b, float* out, int m, int k, int n) {
    // The tile of a is transposed, to be read four at a time too, and padded for the stores.
    __shared__ __align__(16) float a_tile[DEPTH][TILE + 4];
    __shared__ __align__(16) float b_tile[DEPTH][TILE];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    int t = threadIdx.y * blockDim.x + threadIdx.x;
    int a_row = t * 4 / DEPTH, a_col = t * 4 % DEPTH;
    int b_row = t * 4 / TILE, b_col = t * 4 % TILE;

    float sums[PATCH][PATCH] = {};
    for (int start = 0; start < k; start += DEPTH) {
        float4 a_four = load_four(a, top + a_row, start + a_col, m, k);
        float4 b_four = load_four(b, start + b_row, left + b_col, k, n);
        a_tile[a_col][a_row] = a_four.x;
        a_tile[a_col + 1][a_row] = a_four.y;
        a_tile[a_col + 2][a_row] = a_four.z;
        a_tile[a_col + 3][a_row] = a_four.w;
        store_four(&b_tile[b_row][b_col], b_four);
        __syncthreads();
        #pragma unroll
        for (int i = 0; i < DEPTH; i++) {
            float a_part[PATCH], b_part[PATCH];
            load_part(a_part, a_tile[i], threadIdx.y);
            load_part(b_part, b_tile[i], threadIdx.x);
            for (int r = 0; r < PATCH; r++)
                for (int c = 0; c < PATCH; c++) sums[r][c] += a_part[r] * b_part[c];
        }
        __syncthreads();
    }

    #pragma unroll
    for (int r = 0; r < PATCH; r++)
        for (int c = 0; c < PATCH; c += 4) {
            int row = top + place_in_tile(threadIdx.y, r);
            int col = left + place_in_tile(threadIdx.x, c);
            float4 four = make_float4(sums[r][c], sums[r][c + 1], sums[r][c + 2], sums[r][c + 3]);
            if (row < m && col < n) store_four(&out[row * n + col], four);
        }
}

void solve(const float* a, const float* b, float* out, int m, int k, int n) {
    dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    matmul<<<blocks, dim3(TILE / PATCH, TILE / PATCH)>>>(a, b, out, m, k, n);
}
