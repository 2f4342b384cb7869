// A stream for each chunk of pinned memory, so one chunk goes in while another comes out.

const int THREADS = 256, CHUNKS = 8;

__global__ void soft_clip(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = tanhf(x[i]);
}

void solve(const float* x, float* out, int n) {
    size_t bytes = n * sizeof(float);
    float* work;
    cudaMalloc(&work, bytes);
    cudaHostRegister((void*)x, bytes, cudaHostRegisterDefault);
    cudaHostRegister(out, bytes, cudaHostRegisterDefault);
    cudaStream_t streams[CHUNKS];
    for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);

    int chunk = (n + CHUNKS - 1) / CHUNKS;
    for (int start = 0; start < n; start += chunk) {
        cudaStream_t stream = streams[start / chunk];
        int count = min(chunk, n - start);
        size_t size = count * sizeof(float);
        cudaMemcpyAsync(work + start, x + start, size, cudaMemcpyHostToDevice, stream);
        soft_clip<<<(count + THREADS - 1) / THREADS, THREADS, 0, stream>>>(work + start, count);
        cudaMemcpyAsync(out + start, work + start, size, cudaMemcpyDeviceToHost, stream);
    }
    cudaDeviceSynchronize();

    for (cudaStream_t stream : streams) cudaStreamDestroy(stream);
    cudaHostUnregister((void*)x);
    cudaHostUnregister(out);
    cudaFree(work);
}
