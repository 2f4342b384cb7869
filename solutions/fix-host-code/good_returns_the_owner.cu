// upload returns the owner and not its pointer, so the memory lives as long as the caller needs it.
// Expected: full-marks

const int THREADS = 256;

__global__ void evaluate(const float* x, const float* coefficients, double* out, int n, int terms) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    double value = 0;
    for (int k = 0; k < terms; k++) value = value * x[i] + coefficients[k];
    out[i] = value;
}

// Owns device memory, and frees it when it goes out of scope.
struct Buffer {
    void* data = nullptr;
    explicit Buffer(size_t bytes) { cudaMalloc(&data, bytes); }
    Buffer(Buffer&& other) : data(other.data) { other.data = nullptr; }
    ~Buffer() { cudaFree(data); }
};

Buffer upload(const float* values, int count) {
    Buffer buffer(count * sizeof(float));
    cudaMemcpy(buffer.data, values, count * sizeof(float), cudaMemcpyHostToDevice);
    return buffer;
}

void solve(const float* x, const float* coefficients, double* out, int n, int terms) {
    Buffer for_x = upload(x, n), for_coefficients = upload(coefficients, terms);
    auto device_x = (const float*)for_x.data;
    auto device_coefficients = (const float*)for_coefficients.data;
    Buffer results(n * sizeof(double));
    int blocks = (n + THREADS - 1) / THREADS;
    evaluate<<<blocks, THREADS>>>(device_x, device_coefficients, (double*)results.data, n, terms);
    cudaMemcpy(out, results.data, n * sizeof(double), cudaMemcpyDeviceToHost);
}
