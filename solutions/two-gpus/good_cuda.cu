// Each device gets its half queued before the host waits for either.

const int THREADS = 256, DEVICES = 2;

__global__ void soft_clip(float* x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] = tanhf(x[i]);
}

void solve(const float* x, float* out, int n) {
    int share = (n + DEVICES - 1) / DEVICES, used = (n + share - 1) / share;
    float* parts[DEVICES];
    for (int device = 0; device < used; device++) {
        int start = device * share, count = min(share, n - start);
        size_t bytes = count * sizeof(float);
        cudaSetDevice(device);
        cudaMalloc(&parts[device], bytes);
        cudaMemcpyAsync(parts[device], x + start, bytes, cudaMemcpyHostToDevice);
        soft_clip<<<(count + THREADS - 1) / THREADS, THREADS>>>(parts[device], count);
        cudaMemcpyAsync(out + start, parts[device], bytes, cudaMemcpyDeviceToHost);
    }
    for (int device = 0; device < used; device++) {
        cudaSetDevice(device);
        cudaDeviceSynchronize();
        cudaFree(parts[device]);
    }
}
