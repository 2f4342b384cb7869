// Queues everything in a stream of its own, and prefetches the empty result to the GPU as well.
// Expected: full-marks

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

    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMemPrefetchAsync(input, input_bytes, 0, stream);
    cudaMemPrefetchAsync(result, result_bytes, 0, stream);
    steps<<<(n + THREADS - 1) / THREADS, THREADS, 0, stream>>>(input, result, n);
    cudaMemPrefetchAsync(result, result_bytes, cudaCpuDeviceId, stream);
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);

    memcpy(out, result, result_bytes);
    cudaFree(input);
    cudaFree(result);
}
