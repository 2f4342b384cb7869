// Two buffers that take most of the free memory, used again for every chunk.

const int THREADS = 256;
const int HALO = 2;  // Each output needs this many inputs beyond its own.

__global__ void average(const float* x, float* out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = (x[i] + x[i + 1] + x[i + 2]) / 3.0f;
}

void solve(const float* x, float* out, int n) {
    size_t free_bytes, total_bytes;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    int outputs = n - HALO;
    int chunk = fmin(outputs, 0.9 * free_bytes / (2 * sizeof(float)));

    float *source, *target;
    cudaMalloc(&source, (chunk + HALO) * sizeof(float));
    cudaMalloc(&target, chunk * sizeof(float));
    for (int start = 0; start < outputs; start += chunk) {
        int count = min(chunk, outputs - start);
        cudaMemcpy(source, x + start, (count + HALO) * sizeof(float), cudaMemcpyHostToDevice);
        average<<<(count + THREADS - 1) / THREADS, THREADS>>>(source, target, count);
        cudaMemcpy(out + start, target, count * sizeof(float), cudaMemcpyDeviceToHost);
    }
    cudaFree(source);
    cudaFree(target);
}
