// One copy in and one out. In between, two device arrays take turns as input and output.

const int THREADS = 256;

__global__ void square(const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i] * x[i];
}

__global__ void smooth(const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = (x[max(i - 1, 0)] + x[i] + x[min(i + 1, n - 1)]) / 3.0f;
}

__global__ void root(const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = sqrtf(x[i]);
}

void solve(const float* x, float* out, int n) {
    size_t bytes = n * sizeof(float);
    int blocks = (n + THREADS - 1) / THREADS;
    float *a, *b;
    cudaMalloc(&a, bytes);
    cudaMalloc(&b, bytes);

    cudaMemcpy(a, x, bytes, cudaMemcpyHostToDevice);
    square<<<blocks, THREADS>>>(a, b, n);
    smooth<<<blocks, THREADS>>>(b, a, n);
    root<<<blocks, THREADS>>>(a, b, n);
    cudaMemcpy(out, b, bytes, cudaMemcpyDeviceToHost);

    cudaFree(a);
    cudaFree(b);
}
