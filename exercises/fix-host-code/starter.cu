// Mend the host code. README.md has the lesson.
// TODO: the kernel is right. Find and mend the four mistakes in the code around it.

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
    Buffer(const Buffer&) = delete;
    ~Buffer() { cudaFree(data); }
};

const float* upload(const float* values, int count) {
    Buffer buffer(count * sizeof(float));
    cudaMemcpy(buffer.data, values, sizeof(values), cudaMemcpyHostToDevice);
    return (const float*)buffer.data;
}

void solve(const float* x, const float* coefficients, double* out, int n, int terms) {
    const float* device_x = upload(x, n);
    const float* device_coefficients = upload(coefficients, terms);
    Buffer results(n * sizeof(float));
    int blocks = (n + THREADS - 1) / THREADS;
    evaluate<<<blocks, THREADS>>>(device_x, device_coefficients, (double*)results.data, n, terms);
    cudaMemcpy(out, results.data, n * sizeof(double), cudaMemcpyHostToDevice);
}
