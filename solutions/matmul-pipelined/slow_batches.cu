// Starts five steps at once, but none ahead of the batch, so each batch begins with a wait.
//
// Expected: slow

#include <cuda_pipeline.h>
#include <mma.h>

using namespace nvcuda::wmma;

const int TILE = 64;      // A block's outputs, each way.
const int DEPTH = 32;     // Of one step along k.
const int BATCH = 5;      // Steps.
const int THREADS = 128;  // Four warps, with 2 by 2 fragments each.
const int PIECE = 8;      // Halves in 16 bytes. Rows are padded by one, against bank conflicts.

struct __align__(32) Tiles {
    half a[TILE][DEPTH + PIECE];
    half b[DEPTH][TILE + PIECE];
};

using Sums = fragment<accumulator, 16, 16, 16, float>[2][2];

template <int ROWS, int COLS>
__device__ void copy(half (*tile)[COLS + PIECE], const half* corner, int stride) {
#pragma unroll
    for (int first = 0; first < ROWS * COLS; first += THREADS * PIECE) {
        unsigned at = first + threadIdx.x * PIECE, row = at / COLS, col = at % COLS;
        __pipeline_memcpy_async(&tile[row][col], corner + row * stride + col, 16);
    }
}

__device__ void load(Tiles& tiles, const half* a, const half* b, int step, int k, int n) {
    copy<TILE, DEPTH>(tiles.a, a + step * DEPTH, k);
    copy<DEPTH, TILE>(tiles.b, b + step * DEPTH * n, n);
}

__device__ void multiply(Sums& sums, const Tiles& tiles, int top, int left) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a_parts[2];
    fragment<matrix_b, 16, 16, 16, half, row_major> b_parts[2];
#pragma unroll
    for (int i = 0; i < DEPTH; i += 16) {
        for (int p = 0; p < 2; p++) {
            load_matrix_sync(a_parts[p], &tiles.a[top + 16 * p][i], DEPTH + PIECE);
            load_matrix_sync(b_parts[p], &tiles.b[i][left + 16 * p], TILE + PIECE);
        }
        for (int r = 0; r < 2; r++)
            for (int c = 0; c < 2; c++) mma_sync(sums[r][c], a_parts[r], b_parts[c], sums[r][c]);
    }
}

__global__ void matmul(const half* a, const half* b, float* out, int k, int n) {
    __shared__ Tiles tiles[BATCH];
    int warp = threadIdx.x / 32, top = warp / 2 * 32, left = warp % 2 * 32, steps = k / DEPTH;
    a += blockIdx.y * TILE * k;
    b += blockIdx.x * TILE;
    out += (blockIdx.y * TILE + top) * n + blockIdx.x * TILE + left;
    Sums sums;
    for (auto& row : sums)
        for (auto& part : row) fill_fragment(part, 0.0f);

    for (int first = 0; first < steps; first += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            if (first + i < steps) load(tiles[i], a, b, first + i, k, n);
            __pipeline_commit();
        }
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            __pipeline_wait_prior(BATCH - 1 - i);
            __syncthreads();
            if (first + i < steps) multiply(sums, tiles[i], top, left);
        }
        __syncthreads();
    }

    for (int r = 0; r < 2; r++)
        for (int c = 0; c < 2; c++)
            store_matrix_sync(out + 16 * (r * n + c), sums[r][c], n, mem_row_major);
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    matmul<<<dim3(n / TILE, m / TILE), THREADS>>>(a, b, out, k, n);
}
