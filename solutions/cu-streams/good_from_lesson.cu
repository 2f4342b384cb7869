// Smooths a host signal in chunks, which take turns on a few streams with a buffer pair each.

const int THREADS = 256;
const int STREAMS = 3;
const int CHUNK = 32768;

// Reads count + 2 elements of x.
__global__ void smooth(const float* x, float* out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = 0.25f * x[i] + 0.5f * x[i + 1] + 0.25f * x[i + 2];
}

// x and out are pageable arrays on the host.
void solve(const float* x, float* out, int n) {
    cudaHostRegister((void*)x, (n + 2) * sizeof(float), cudaHostRegisterDefault);
    cudaHostRegister(out, n * sizeof(float), cudaHostRegisterDefault);
    cudaStream_t streams[STREAMS];
    float* inputs[STREAMS];
    float* results[STREAMS];
    for (int s = 0; s < STREAMS; s++) {
        cudaStreamCreate(&streams[s]);
        cudaMalloc(&inputs[s], (CHUNK + 2) * sizeof(float));
        cudaMalloc(&results[s], CHUNK * sizeof(float));
    }
    for (int start = 0; start < n; start += CHUNK) {
        int s = start / CHUNK % STREAMS;
        int count = n - start < CHUNK ? n - start : CHUNK;
        int blocks = (count + THREADS - 1) / THREADS;
        cudaMemcpyAsync(inputs[s], x + start, (count + 2) * sizeof(float),
                        cudaMemcpyHostToDevice, streams[s]);
        smooth<<<blocks, THREADS, 0, streams[s]>>>(inputs[s], results[s], count);
        cudaMemcpyAsync(out + start, results[s], count * sizeof(float),
                        cudaMemcpyDeviceToHost, streams[s]);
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
