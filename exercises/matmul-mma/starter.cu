// Beneath the fragments. README.md has the lesson.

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

__global__ void matmul(const half* a, const half* b, float* out, int k, int n) {
    __shared__ uint4 a_tile[TILE][PIECES], b_tile[TILE][PIECES];  // A uint4 is one piece.
    // TODO: for each step along k, fill both tiles, and multiply this warp's share of them.
    // TODO: store each lane's sums.
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    matmul<<<dim3(n / TILE, m / TILE), THREADS>>>(a, b, out, k, n);
}
