// Earns the first part's points.
// Expected: compile-error
constexpr int THREADS = 256;

int blocks_for(int n) { return (n + THREADS - 1) / THREADS; }

__global__ void scan_blocks(const int* x, int* out, int* totals, int n) {
    __shared__ int of_warp[THREADS / 32];
    int i = blockIdx.x * THREADS + threadIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int own = i < n ? x[i] : 0, sum = own;
    for (int step = 1; step < 32; step *= 2) {
        int before = __shfl_up_sync(0xffffffff, sum, step);
        if (lane >= step) sum += before;
    }
    if (lane == 31) of_warp[warp] = sum;
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++) sum += of_warp[earlier];
    if (i < n) out[i] = sum - own;
    if (threadIdx.x == THREADS - 1) totals[blockIdx.x] = sum;
}

__global__ void add_offsets(int* out, const int* offsets, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) out[i] += offsets[blockIdx.x];
}

void exclusive_scan(const int* x, int* out, int n) {
    int blocks = blocks_for(n), *totals;
    cudaMalloc(&totals, blocks * sizeof(int));
    scan_blocks<<<blocks, THREADS>>>(x, out, totals, n);
    if (blocks > 1) {
        exclusive_scan(totals, totals, blocks);
        add_offsets<<<blocks, THREADS>>>(out, totals, n);
    }
    cudaFree(totals);
}
