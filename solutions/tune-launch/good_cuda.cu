// At most 5 tables fit on an SM, so 4 blocks of 512 threads fill it. The grid is one wave.

const int ENTRIES = 8192, THREADS = 512, BLOCKS_PER_SM = 4;

__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
decode(const int* codes, const float* table, float* out, int n) {
    __shared__ float nearby[ENTRIES];
    for (int code = threadIdx.x; code < ENTRIES; code += THREADS) nearby[code] = table[code];
    __syncthreads();
    for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS)
        out[i] = nearby[codes[i]];
}

void solve(const int* codes, const float* table, float* out, int n) {
    int sms, resident;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, decode, THREADS, 0);
    decode<<<min((n + THREADS - 1) / THREADS, sms * resident), THREADS>>>(codes, table, out, n);
}
