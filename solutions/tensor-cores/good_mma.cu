// The instructions beneath wmma: tiles go through shared memory, ldmatrix deals them to the lanes,
// and mma.sync multiplies 16 by 16 of a with 16 by 8 of b. Each warp makes 32 by 32 of the output.

#include <cuda_fp16.h>

const int TILE = 64;   // Of a block's output, each way.
const int DEPTH = 32;  // Of each step along k.
const int THREADS = 128;
const int PIECE = 8;  // Halves in 16 bytes. Rows are padded by one piece, against bank conflicts.

// Copy a tile of a matrix, with zeros beyond the matrix's edges.
template <int ROWS, int COLS>
__device__ void stage(half (*tile)[COLS + PIECE], const half* matrix, int rows, int cols, int top,
                      int left) {
#pragma unroll
    for (int first = 0; first < ROWS * COLS; first += THREADS * PIECE) {
        unsigned at = first + threadIdx.x * PIECE;
        int row = at / COLS, col = at % COLS;
        uint4 piece = {0, 0, 0, 0};
        if (top + row < rows && left + col < cols)
            piece = *(const uint4*)(matrix + (top + row) * cols + left + col);
        *(uint4*)&tile[row][col] = piece;
    }
}

// Load four 8 by 8 matrices. Each lane gives the address of one of their 32 rows.
__device__ void load(unsigned (&part)[4], const half* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row))
                 : "memory");
}

// mma.sync wants b by columns, so its matrices are transposed as they are loaded.
__device__ void load_transposed(unsigned (&part)[4], const half* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row))
                 : "memory");
}

__device__ void multiply(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__global__ void matmul(const half* a, const half* b, float* out, int m, int k, int n) {
    __shared__ __align__(16) half a_tile[TILE][DEPTH + PIECE];
    __shared__ __align__(16) half b_tile[DEPTH][TILE + PIECE];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
    int warp_top = warp / 2 * 32, warp_left = warp % 2 * 32;
    int lane_row = lane % 16, lane_col = lane / 16 * PIECE;  // In 16 by 16, for ldmatrix.
    float sums[2][4][4] = {};

    for (int start = 0; start < k; start += DEPTH) {
        stage<TILE, DEPTH>(a_tile, a, m, k, top, start);
        stage<DEPTH, TILE>(b_tile, b, k, n, start, left);
        __syncthreads();
#pragma unroll
        for (int step = 0; step < DEPTH; step += 16) {
            unsigned a_parts[2][4], b_parts[2][4];
#pragma unroll
            for (int p = 0; p < 2; p++) {
                load(a_parts[p], &a_tile[warp_top + 16 * p + lane_row][step + lane_col]);
                load_transposed(b_parts[p], &b_tile[step + lane_row][warp_left + 16 * p + lane_col]);
            }
#pragma unroll
            for (int r = 0; r < 2; r++)
#pragma unroll
                for (int p = 0; p < 2; p++) {
                    multiply(sums[r][2 * p], a_parts[r], b_parts[p][0], b_parts[p][1]);
                    multiply(sums[r][2 * p + 1], a_parts[r], b_parts[p][2], b_parts[p][3]);
                }
        }
        __syncthreads();
    }

    // Of each 16 by 8, a lane holds two neighbours in one row, and the two that are 8 rows below.
#pragma unroll
    for (int r = 0; r < 2; r++)
#pragma unroll
        for (int c = 0; c < 4; c++) {
            int row = top + warp_top + 16 * r + lane / 4;
            int col = left + warp_left + 8 * c + lane % 4 * 2;
            if (row < m && col < n) {
                *(float2*)&out[row * n + col] = make_float2(sums[r][c][0], sums[r][c][1]);
                *(float2*)&out[(row + 8) * n + col] = make_float2(sums[r][c][2], sums[r][c][3]);
            }
        }
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    dim3 blocks((n + TILE - 1) / TILE, (m + TILE - 1) / TILE);
    matmul<<<blocks, THREADS>>>(a, b, out, m, k, n);
}
