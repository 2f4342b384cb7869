// Stockham's order: each stage moves the values as it joins them, so no bits are reversed.

#include <cuComplex.h>

const int N = 256, HALF = N / 2;

__global__ void transform(const cuFloatComplex* x, cuFloatComplex* out) {
    __shared__ cuFloatComplex rows[2][N];
    int t = threadIdx.x, first = blockIdx.x * N;
    cuFloatComplex a = x[first + t], b = x[first + t + HALF];
    for (int stage = 0; stage < 8; stage++) {
        int half = 1 << stage, k = t & (half - 1), i = 2 * (t - k) + k;
        float angle = -3.14159265f * k / half;
        b = cuCmulf(b, make_cuFloatComplex(__cosf(angle), __sinf(angle)));
        cuFloatComplex* row = rows[stage % 2];
        row[i] = cuCaddf(a, b);
        row[i + half] = cuCsubf(a, b);
        __syncthreads();
        a = row[t];
        b = row[t + HALF];
    }
    out[first + t] = a;
    out[first + t + HALF] = b;
}

void solve(const cuFloatComplex* x, cuFloatComplex* out, int rows) {
    transform<<<rows, HALF>>>(x, out);
}
