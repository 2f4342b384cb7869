// Copies out to the device too, though the kernel never reads it.
// Expected: slow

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

struct Buffer {
    float* data = nullptr;
    Buffer() = default;
    Buffer(const Buffer&) = delete;
    ~Buffer() { cudaFree(data); }
};

cudaError_t blend(const float* a, const float* b, float weight, float* out, int n) {
    size_t bytes = n * sizeof(float);
    Buffer first, second, result;
    TRY(cudaMalloc(&first.data, bytes));
    TRY(cudaMalloc(&second.data, bytes));
    TRY(cudaMalloc(&result.data, bytes));
    TRY(cudaMemcpy(first.data, a, bytes, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(second.data, b, bytes, cudaMemcpyHostToDevice));
    TRY(cudaMemcpy(result.data, out, bytes, cudaMemcpyHostToDevice));
    mix<<<(n + THREADS - 1) / THREADS, THREADS>>>(first.data, second.data, weight, result.data, n);
    TRY(cudaGetLastError());
    return cudaMemcpy(out, result.data, bytes, cudaMemcpyDeviceToHost);
}
