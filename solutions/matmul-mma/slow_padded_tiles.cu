// Padding in place of the swizzle: as fast, in an eighth more shared memory.
//
// Expected: slow

#include <cuda_fp16.h>

const int TILE = 64;   // A block's outputs, each way.
const int DEPTH = 64;  // Of one step along k.
const int THREADS = 128;
const int PIECE = 8;  // Halves in 16 bytes.
const int PIECES = DEPTH / PIECE;

// The whole warp calls this. Each lane gives the address of one row, in shared memory.
__device__ void load_four(unsigned (&part)[4], const uint4* row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(part[0]), "=r"(part[1]), "=r"(part[2]), "=r"(part[3])
                 : "r"((unsigned)__cvta_generic_to_shared(row))
                 : "memory");
}

// The whole warp calls this too.
__device__ void multiply(float (&sums)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

using Tile = uint4[TILE][PIECES + 1];

__device__ uint4* place(Tile& tile, unsigned row, unsigned piece) {
    return &tile[row][piece];
}

__device__ void fill(Tile& tile, const half* corner, int k) {
#pragma unroll
    for (int first = 0; first < TILE; first += THREADS / PIECES) {
        unsigned row = first + threadIdx.x / PIECES, piece = threadIdx.x % PIECES;
        *place(tile, row, piece) = *(const uint4*)(corner + row * k + piece * PIECE);
    }
}

__global__ void matmul(const half* a, const half* b, float* out, int k, int n) {
    __shared__ Tile a_tile, b_tile;
    unsigned lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned top = warp / 2 * 32, left = warp % 2 * 32;
    float sums[2][4][4] = {};

    for (int start = 0; start < k; start += DEPTH) {
        fill(a_tile, a + blockIdx.y * TILE * k + start, k);
        fill(b_tile, b + blockIdx.x * TILE * k + start, k);
        __syncthreads();
#pragma unroll
        for (int piece = 0; piece < PIECES; piece += 2) {
            unsigned a_parts[2][4], b_parts[2][4];
            for (int p = 0; p < 2; p++) {
                load_four(a_parts[p], place(a_tile, top + 16 * p + lane % 16, piece + lane / 16));
                load_four(b_parts[p], place(b_tile, left + 16 * p + lane % 16, piece + lane / 16));
            }
            for (int r = 0; r < 2; r++)
                for (int c = 0; c < 4; c++) {
                    const unsigned* pair = b_parts[c / 2] + c % 2;
                    multiply(sums[r][c], a_parts[r], pair[0], pair[2]);
                }
        }
        __syncthreads();
    }

    out += (blockIdx.y * TILE + top + lane / 4) * n + blockIdx.x * TILE + left + lane % 4 * 2;
    for (int r = 0; r < 2; r++)
        for (int c = 0; c < 4; c++) {
            const float* four = sums[r][c];
            *(float2*)&out[16 * r * n + 8 * c] = make_float2(four[0], four[1]);
            *(float2*)&out[(16 * r + 8) * n + 8 * c] = make_float2(four[2], four[3]);
        }
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    matmul<<<dim3(n / TILE, m / TILE), THREADS>>>(a, b, out, k, n);
}
