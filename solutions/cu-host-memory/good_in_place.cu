// The result overwrites the first input, which saves a buffer. One way out frees both.
// Expected: full-marks

#define TRY(call)                                   \
    do {                                            \
        cudaError_t error_ = (call);                \
        if (error_ != cudaSuccess) return error_;   \
    } while (0)

const int THREADS = 256;

__global__ void mix(const float* a, const float* b, float weight, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + weight * (b[i] - a[i]);
}

cudaError_t work(const float* a, const float* b, float weight, float* out, int n, float*& first,
                 float*& second) {
    size_t bytes = n * sizeof(float);
    TRY(cudaMalloc(&first, bytes));
    TRY(cudaMalloc(&second, bytes));
    TRY(cudaMemcpy(first, a, bytes, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(second, b, bytes, cudaMemcpyHostToDevice));
    mix<<<(n + THREADS - 1) / THREADS, THREADS>>>(first, second, weight, first, n);
    TRY(cudaGetLastError());
    return cudaMemcpy(out, first, bytes, cudaMemcpyDeviceToHost);
}

cudaError_t blend(const float* a, const float* b, float weight, float* out, int n) {
    float *first = nullptr, *second = nullptr;
    cudaError_t error = work(a, b, weight, out, n, first, second);
    cudaFree(first);
    cudaFree(second);
    return error;
}
