// Returns while the copy to the output is still queued. Expected: race
// Says: solve returns.*cudaStreamSynchronize
__global__ void soft_clip(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = tanhf(x[i]);
}

void solve(const float* x, float* out, int n) {
    size_t bytes = n * sizeof(float);
    float* d;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocAsync(&d, bytes, stream);
    cudaHostRegister(out, bytes, 0);
    cudaMemcpyAsync(d, x, bytes, cudaMemcpyHostToDevice, stream);
    soft_clip<<<(n + 255) / 256, 256, 0, stream>>>(d, n);
    cudaMemcpyAsync(out, d, bytes, cudaMemcpyDeviceToHost, stream);  // <- here
    cudaFreeAsync(d, stream);
    cudaHostUnregister(out);
}
