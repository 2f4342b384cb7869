// Prefetches the input back to the host, which has no more use for it.
// Expected: slow

#include <cstring>

const int THREADS = 256;

// Reads n + 1 elements of x.
__global__ void steps(const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i + 1] - x[i];
}

void solve(const float* x, float* out, int n) {
    size_t input_bytes = (n + 1) * sizeof(float), result_bytes = n * sizeof(float);
    float *input, *result;
    cudaMallocManaged(&input, input_bytes);
    cudaMallocManaged(&result, result_bytes);
    memcpy(input, x, input_bytes);

    cudaMemPrefetchAsync(input, input_bytes, 0);
    steps<<<(n + THREADS - 1) / THREADS, THREADS>>>(input, result, n);
    cudaMemPrefetchAsync(result, result_bytes, cudaCpuDeviceId);
    cudaMemPrefetchAsync(input, input_bytes, cudaCpuDeviceId);
    cudaDeviceSynchronize();

    memcpy(out, result, result_bytes);
    cudaFree(input);
    cudaFree(result);
}
