// Uploads only as many elements as the chunk has results.
// Expected: uninitialized

const int THREADS = 256;

// Reads count + 2 elements of x.
__global__ void smooth(const float* x, float* out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = 0.25f * x[i] + 0.5f * x[i + 1] + 0.25f * x[i + 2];
}

const int STREAMS = 3, CHUNK = 16384;

void solve(const float* x, float* out, int n) {
    cudaHostRegister((void*)x, (n + 2) * sizeof(float), cudaHostRegisterDefault);
    cudaHostRegister(out, n * sizeof(float), cudaHostRegisterDefault);
    cudaStream_t streams[STREAMS];
    float *inputs[STREAMS], *results[STREAMS];
    int room = min(CHUNK, n);
    for (int s = 0; s < STREAMS; s++) {
        cudaStreamCreate(&streams[s]);
        cudaMalloc(&inputs[s], (room + 2) * sizeof(float));
        cudaMalloc(&results[s], room * sizeof(float));
    }

    for (int start = 0; start < n; start += CHUNK) {
        int s = start / CHUNK % STREAMS, count = min(CHUNK, n - start);
        int blocks = (count + THREADS - 1) / THREADS;
        cudaStream_t stream = streams[s];
        cudaMemcpyAsync(inputs[s], x + start, count * sizeof(float), cudaMemcpyHostToDevice,
                        stream);
        smooth<<<blocks, THREADS, 0, stream>>>(inputs[s], results[s], count);
        cudaMemcpyAsync(out + start, results[s], count * sizeof(float), cudaMemcpyDeviceToHost,
                        stream);
    }
    cudaDeviceSynchronize();

    for (int s = 0; s < STREAMS; s++) {
        cudaStreamDestroy(streams[s]);
        cudaFree(inputs[s]);
        cudaFree(results[s]);
    }
    cudaHostUnregister((void*)x);
    cudaHostUnregister(out);
}
