// One stream uploads, one computes and one downloads. Events pass each buffer from one to the next.
// Expected: full-marks

const int THREADS = 256;

// Reads count + 2 elements of x.
__global__ void smooth(const float* x, float* out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = 0.25f * x[i] + 0.5f * x[i + 1] + 0.25f * x[i + 2];
}

const int SLOTS = 3, CHUNK = 16384;

void solve(const float* x, float* out, int n) {
    cudaHostRegister((void*)x, (n + 2) * sizeof(float), cudaHostRegisterDefault);
    cudaHostRegister(out, n * sizeof(float), cudaHostRegisterDefault);
    cudaStream_t up, work, down;
    cudaStreamCreate(&up);
    cudaStreamCreate(&work);
    cudaStreamCreate(&down);
    cudaEvent_t filled, smoothed, emptied[SLOTS];
    cudaEventCreate(&filled);
    cudaEventCreate(&smoothed);
    for (cudaEvent_t& event : emptied) cudaEventCreate(&event);
    float *inputs, *results;
    cudaMalloc(&inputs, SLOTS * (CHUNK + 32) * sizeof(float));
    cudaMalloc(&results, SLOTS * CHUNK * sizeof(float));

    for (int start = 0; start < n; start += CHUNK) {
        int s = start / CHUNK % SLOTS, count = min(CHUNK, n - start);
        float *input = inputs + s * (CHUNK + 32), *result = results + s * CHUNK;
        cudaStreamWaitEvent(up, emptied[s]);
        cudaMemcpyAsync(input, x + start, (count + 2) * sizeof(float), cudaMemcpyHostToDevice, up);
        cudaEventRecord(filled, up);
        cudaStreamWaitEvent(work, filled);
        smooth<<<(count + THREADS - 1) / THREADS, THREADS, 0, work>>>(input, result, count);
        cudaEventRecord(smoothed, work);
        cudaStreamWaitEvent(down, smoothed);
        cudaMemcpyAsync(out + start, result, count * sizeof(float), cudaMemcpyDeviceToHost, down);
        cudaEventRecord(emptied[s], down);
    }
    cudaDeviceSynchronize();

    for (cudaEvent_t event : emptied) cudaEventDestroy(event);
    cudaEventDestroy(filled);
    cudaEventDestroy(smoothed);
    cudaStreamDestroy(up);
    cudaStreamDestroy(work);
    cudaStreamDestroy(down);
    cudaFree(inputs);
    cudaFree(results);
    cudaHostUnregister((void*)x);
    cudaHostUnregister(out);
}
