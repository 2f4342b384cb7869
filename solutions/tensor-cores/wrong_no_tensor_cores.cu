// A thread for each output, on the ordinary float32 units.
//
// Expected: rule

#include <cuda_fp16.h>

__global__ void matmul(const half* a, const half* b, float* out, int k, int n) {
    int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    float total = 0;
    for (int i = 0; i < k; i++)
        total += __half2float(a[row * k + i]) * __half2float(b[i * n + col]);
    out[row * n + col] = total;
}

void solve(const half* a, const half* b, float* out, int m, int k, int n) {
    matmul<<<dim3(n / 16, m / 16), dim3(16, 16)>>>(a, b, out, k, n);
}
