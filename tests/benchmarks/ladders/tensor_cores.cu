// c = a @ b on tensor cores, for float16 a and b. Sizes are multiples of 128.
// Except in `scalar_tiles`, b is given transposed, so that k is contiguous in both.

typedef unsigned short Half;

__device__ void multiply(float (&sum)[4], const unsigned* a, const unsigned* b) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
                 " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

__device__ void two_matrices(unsigned* to, unsigned row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(to[0]), "=r"(to[1]) : "r"(row));
}

__device__ void four_matrices(unsigned* to, unsigned row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) : "r"(row));
}

__device__ void put_pair(float* to, float first, float second) { *(float2*) to = {first, second}; }

__device__ void put_pair(Half* to, float first, float second) {
    asm("cvt.rn.f16x2.f32 %0, %2, %1;" : "=r"(*(unsigned*) to) : "f"(first), "f"(second));
}

// A warp's ROWS by COLS products of 16 by 8, the first of which starts at c.
template <int ROWS, int COLS, class Result>
__device__ void put(Result* c, int n, float (&sums)[ROWS][COLS][4]) {
    unsigned lane = threadIdx.x % 32;
    c += lane / 4 * n + lane % 4 * 2;
#pragma unroll
    for (int y = 0; y < 2 * ROWS; ++y)
#pragma unroll
        for (int x = 0; x < COLS; ++x) {
            float* pair = sums[y / 2][x] + y % 2 * 2;
            put_pair(c + 8 * y * n + 8 * x, pair[0], pair[1]);
        }
}

// Eight warps make a square of 32 * REPEAT, and move every element on its own.
template <int REPEAT>
__device__ void scalar_tiles(const Half* a, const Half* b, float* c, int n, int k) {
    const int SIDE = 32 * REPEAT;
    __shared__ __align__(16) Half left[SIDE][16], right[16][SIDE];
    unsigned t = threadIdx.x, quad = t % 32 / 4, member = t % 4;
    unsigned top = t / 128 * 16 * REPEAT, first = t / 32 % 4 * 8 * REPEAT;
    a += (blockIdx.y * SIDE + t / 16) * k + t % 16;
    b += t / 16 * n + blockIdx.x * SIDE + t % 16;

    float sums[REPEAT][REPEAT][4] = {};
    for (int start = 0; start < k; start += 16, a += 16, b += 16 * n) {
        for (int at = 0; at < SIDE; at += 16) {
            left[at + t / 16][t % 16] = a[at * k];
            right[t / 16][at + t % 16] = b[at];
        }
        __syncthreads();
        unsigned rows[REPEAT][4], cols[REPEAT][2];
        for (int i = 0; i < REPEAT; ++i) {
            for (int j = 0; j < 4; ++j)
                rows[i][j] = *(unsigned*) &left[top + 16 * i + j % 2 * 8 + quad][j / 2 * 8 + 2 * member];
            for (int j = 0; j < 2; ++j) {
                Half* upper = &right[8 * j + 2 * member][first + 8 * i + quad];
                cols[i][j] = upper[0] | upper[SIDE] << 16;
            }
        }
        for (int y = 0; y < REPEAT; ++y)
            for (int x = 0; x < REPEAT; ++x) multiply(sums[y][x], rows[y], cols[x]);
        __syncthreads();
    }
    put(c + (blockIdx.y * SIDE + top) * n + blockIdx.x * SIDE + first, n, sums);
}

enum Layout { PLAIN, PADDED, SWIZZLED };
enum Fragments {
    FOR_EACH_PRODUCT,  // Both are loaded again for every product.
    A_KEPT,            // Those of b are.
    BOTH_KEPT,
    WIDE,  // As BOTH_KEPT, with two of b's in each load, and the swizzle worked out once.
};

// A block of 2 by WARPS / 2 warps makes a square of SIDE, DEPTH terms at a time.
// With 0 STAGES the tiles go through registers, and otherwise by cp.async.
template <int SIDE, int DEPTH, int WARPS, int STAGES, Layout LAYOUT, Fragments FRAGMENTS>
struct Tiled {
    static const int PIECES = DEPTH / 8, PITCH = 16 * (PIECES + (LAYOUT == PADDED));
    static const int ROWS = SIDE / 32, COLS = SIDE / 4 / WARPS, STAGE_BYTES = 2 * SIDE * PITCH;

    // Where 16 bytes of a row are in a stage. The rows of b follow those of a.
    static __device__ unsigned place(unsigned row, unsigned piece) {
        if (LAYOUT == SWIZZLED) piece ^= row * PIECES / 8 % PIECES;
        return row * PITCH + 16 * piece;
    }

    static __device__ void fetch(char* stage, const Half* a, const Half* b, int k) {
#pragma unroll
        for (int above = 0; above < 2 * SIDE; above += 32 * WARPS / PIECES) {
            unsigned row = threadIdx.x / PIECES, piece = threadIdx.x % PIECES;
            const Half* from = (above < SIDE ? a : b) + (above % SIDE + row) * k + 8 * piece;
            char* to = stage + above * PITCH + place(row, piece);
            if (STAGES == 0)
                *(uint4*) to = *(const uint4*) from;
            else
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                             :: "r"((unsigned) __cvta_generic_to_shared(to)), "l"(from));
        }
    }

    static __device__ void add(float (&sums)[ROWS][COLS][4], char* stage, int top, int first) {
        unsigned base = __cvta_generic_to_shared(stage), lane = threadIdx.x % 32;
        unsigned a_row = top + lane % 16, b_row = SIDE + first + lane % 8;
#pragma unroll
        for (int piece = 0; piece < PIECES; piece += 2) {
            unsigned row[4], cols[2 * COLS];
#pragma unroll
            for (int y = 0; y < ROWS; ++y)
#pragma unroll
                for (int x = 0; x < COLS; ++x) {
                    if (FRAGMENTS == WIDE) {
                        unsigned a_at = place(a_row, lane / 16) ^ 16 * piece;
                        unsigned b_at = place(b_row + lane / 16 * 8, lane / 8 % 2) ^ 16 * piece;
                        if (x == 0) four_matrices(row, base + a_at + 16 * y * PITCH);
                        if (y == 0 && x % 2 == 0) four_matrices(cols + 2 * x, base + b_at + 8 * x * PITCH);
                    } else {
                        if (x == 0 || FRAGMENTS == FOR_EACH_PRODUCT)
                            four_matrices(row, base + place(a_row + 16 * y, piece + lane / 16));
                        if (y == 0 || FRAGMENTS != BOTH_KEPT)
                            two_matrices(cols + 2 * x, base + place(b_row + 8 * x, piece + lane / 8 % 2));
                    }
                    multiply(sums[y][x], row, cols + 2 * x);
                }
        }
    }

    template <class Result>
    static __device__ void run(const Half* a, const Half* b, Result* c, int n, int k) {
        extern __shared__ __align__(16) char stages[];
        const int AHEAD = STAGES > 1 ? STAGES - 1 : 0;
        unsigned warp = threadIdx.x / 32, tiles = k / DEPTH;
        int top = warp / (WARPS / 2) * 16 * ROWS, first = warp % (WARPS / 2) * 8 * COLS;
        a += blockIdx.y * SIDE * k;
        b += blockIdx.x * SIDE * k;
        auto stage = [&](unsigned tile) { return stages + tile % (AHEAD + 1) * STAGE_BYTES; };
        auto start = [&](unsigned tile) {
            if (AHEAD == 0 || tile < tiles) fetch(stage(tile), a + tile * DEPTH, b + tile * DEPTH, k);
            if (STAGES) asm volatile("cp.async.commit_group;");
        };

        float sums[ROWS][COLS][4] = {};
        for (int tile = 0; tile < AHEAD; ++tile) start(tile);
#pragma unroll 1
        for (unsigned tile = 0; tile < tiles; ++tile) {
            // With two stages or fewer, a second barrier frees the stage that is filled next.
            if (STAGES <= 2) start(tile + AHEAD);
            if (STAGES) asm volatile("cp.async.wait_group %0;" :: "n"(STAGES <= 2 ? AHEAD : AHEAD - 1));
            __syncthreads();
            if (STAGES > 2) start(tile + AHEAD);
            add(sums, stage(tile), top, first);
            if (STAGES <= 2) __syncthreads();
        }
        put(c + (blockIdx.y * SIDE + top) * n + blockIdx.x * SIDE + first, n, sums);
    }
};

#define KERNEL(name, threads, Result, ...)                                   \
    extern "C" __global__ void __launch_bounds__(threads)                    \
        name(const Half* a, const Half* b, Result* c, int n, int k) {        \
        __VA_ARGS__(a, b, c, n, k);                                          \
    }

#ifdef A100
KERNEL(vector_loads, 128, Half, Tiled<128, 64, 4, 0, PLAIN, BOTH_KEPT>::run)
KERNEL(async_copies, 128, Half, Tiled<128, 64, 4, 1, PLAIN, BOTH_KEPT>::run)
KERNEL(padded, 128, Half, Tiled<128, 64, 4, 1, PADDED, BOTH_KEPT>::run)
KERNEL(swizzled, 128, Half, Tiled<128, 64, 4, 1, SWIZZLED, BOTH_KEPT>::run)
KERNEL(wide_ldmatrix, 128, Half, Tiled<128, 64, 4, 1, SWIZZLED, WIDE>::run)
KERNEL(two_stages, 128, Half, Tiled<128, 64, 4, 2, SWIZZLED, WIDE>::run)
#else
KERNEL(naive, 256, float, scalar_tiles<1>)
KERNEL(warp_tiles, 256, float, scalar_tiles<2>)
KERNEL(swizzled, 256, float, Tiled<64, 32, 8, 0, SWIZZLED, FOR_EACH_PRODUCT>::run)
KERNEL(kept_fragments, 256, float, Tiled<64, 32, 8, 0, SWIZZLED, A_KEPT>::run)
KERNEL(three_stages, 256, float, Tiled<64, 32, 8, 3, SWIZZLED, BOTH_KEPT>::run)
KERNEL(larger_tiles, 256, float, Tiled<128, 32, 8, 3, SWIZZLED, BOTH_KEPT>::run)
#endif
