// Scan each block, scan the blocks' totals in the same way, and add those back.

const int THREADS = 256, WARPS = THREADS / 32;

__global__ void scan_blocks(const int* x, int* out, int* totals, int n) {
    __shared__ int warp_totals[WARPS];
    int t = threadIdx.x, i = blockIdx.x * THREADS + t;
    int warp = t / 32, lane = t % 32;

    int value = i < n ? x[i] : 0;
    for (int offset = 1; offset < 32; offset *= 2) {
        int below = __shfl_up_sync(0xffffffff, value, offset);
        if (lane >= offset) value += below;
    }
    if (lane == 31) warp_totals[warp] = value;
    __syncthreads();
    for (int earlier = 0; earlier < warp; earlier++) value += warp_totals[earlier];

    if (i < n) out[i] = value;
    if (t == THREADS - 1) totals[blockIdx.x] = value;
}

__global__ void add_earlier_blocks(const int* scanned, int* out, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (blockIdx.x > 0 && i < n) out[i] += scanned[blockIdx.x - 1];
}

void solve(const int* x, int* out, int n) {
    int blocks = (n + THREADS - 1) / THREADS;
    int* totals;
    cudaMalloc(&totals, blocks * sizeof(int));
    scan_blocks<<<blocks, THREADS>>>(x, out, totals, n);
    if (blocks > 1) {
        solve(totals, totals, blocks);  // In place: each thread reads only the element it writes.
        add_earlier_blocks<<<blocks, THREADS>>>(totals, out, n);
    }
    cudaFree(totals);
}
