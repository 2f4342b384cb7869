// Tiled product with mma.sync, fed by ldmatrix from XOR-swizzled shared tiles.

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

__device__ uint4* piece_of(uint4 (*tile)[PIECES], unsigned row, unsigned piece) {
    return &tile[row][piece ^ (row % PIECES)];
}

__device__ void fill(uint4 (*tile)[PIECES], const half* corner, int stride) {
#pragma unroll
    for (int first = 0; first < TILE * PIECES; first += THREADS) {
        unsigned at = first + threadIdx.x, row = at / PIECES, piece = at % PIECES;
        *piece_of(tile, row, piece) = *(const uint4*)(corner + row * stride + piece * PIECE);
    }
}

__global__ void matmul(const half* a, const half* b, float* out, int k, int n) {
    __shared__ uint4 a_tile[TILE][PIECES], b_tile[TILE][PIECES];  // A uint4 is one piece.
    unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    unsigned top = warp / 2 * 32, left = warp % 2 * 32;
    a += blockIdx.y * TILE * k;
    b += blockIdx.x * TILE * k;
    float sums[2][4][4] = {};

    for (int first = 0; first < k; first += DEPTH) {
        fill(a_tile, a + first, k);
        fill(b_tile, b + first, k);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < PIECES; i += 2) {
            unsigned a_parts[2][4], b_parts[2][4];
#pragma unroll
            for (int p = 0; p < 2; p++) {
                load_four(a_parts[p], piece_of(a_tile, top + 16 * p + lane % 16, i + lane / 16));
                load_four(b_parts[p], piece_of(b_tile, left + 16 * p + lane % 16, i + lane / 16));
            }
#pragma unroll
            for (int r = 0; r < 2; r++)
#pragma unroll
                for (int c = 0; c < 4; c++) {
                    const unsigned* part = b_parts[c / 2];
                    multiply(sums[r][c], a_parts[r], part[c % 2], part[c % 2 + 2]);
                }
        }
        __syncthreads();
    }

    out += (blockIdx.y * TILE + top + lane / 4) * n + blockIdx.x * TILE + left + lane % 4 * 2;
#pragma unroll
    for (int r = 0; r < 2; r++)
#pragma unroll
        for (int c = 0; c < 4; c++) {
            float* corner = out + 16 * r * n + 8 * c;
            *(float2*)corner = make_float2(sums[r][c][0], sums[r][c][1]);
            *(float2*)(corner + 8 * n) = make_float2(sums[r][c][2], sums[r][c][3]);
        }
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    matmul<<<dim3(n / TILE, m / TILE), THREADS>>>(a, b, out, k, n);
}
