// The barrier comes before the wait, so a thread may read a copy that its owner has not waited for.
//
// Expected: race
// Says: after the wait at line 13
#include <cuda_pipeline.h>

__global__ void reverse(const float* in, float* out) {
    __shared__ float tile[64];
    int t = threadIdx.x;
    __pipeline_memcpy_async(&tile[t], &in[t], sizeof(float));
    __pipeline_commit();
    __syncthreads();
    __pipeline_wait_prior(0);
    out[t] = tile[63 - t];  // <- here
}

int main() {
    float *in, *out;
    cudaMalloc(&in, 64 * sizeof(float));
    cudaMalloc(&out, 64 * sizeof(float));
    cudaMemset(in, 0, 64 * sizeof(float));
    reverse<<<1, 64>>>(in, out);
    cudaDeviceSynchronize();
}
