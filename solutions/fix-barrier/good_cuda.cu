// A barrier after every write and after every read, each reached by all threads.

const int THREADS = 256;

__global__ void running_totals(const int* x, int* out, int cols) {
    __shared__ int totals[THREADS];
    int row = blockIdx.x, t = threadIdx.x;
    totals[t] = t < cols ? x[row * cols + t] : 0;
    __syncthreads();
    for (int step = 1; step < cols; step *= 2) {
        int earlier = t >= step ? totals[t - step] : 0;
        __syncthreads();
        totals[t] += earlier;
        __syncthreads();
    }
    if (t < cols) out[row * cols + t] = totals[t];
}

void solve(const int* x, int* out, int rows, int cols) {
    running_totals<<<rows, THREADS>>>(x, out, cols);
}
