// Many elements for each thread, a tree for each block, and one atomic for each block.

const int THREADS = 256, MAX_BLOCKS = 256;

__global__ void reduce_sum(const float* x, float* out, int n) {
    __shared__ float sums[THREADS];
    int t = threadIdx.x;
    float total = 0.0f;
    for (int i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS) total += x[i];
    sums[t] = total;
    __syncthreads();

    for (int stride = THREADS / 2; stride > 0; stride /= 2) {
        if (t < stride) sums[t] += sums[t + stride];
        __syncthreads();
    }
    if (t == 0) atomicAdd(out, sums[0]);
}

void solve(const float* x, float* out, int n) {
    reduce_sum<<<min((n + THREADS - 1) / THREADS, MAX_BLOCKS), THREADS>>>(x, out, n);
}
