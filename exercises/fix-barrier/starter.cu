// Mend the barriers. README.md has the lesson.

const int THREADS = 256;

// TODO: one barrier is missing, and one is not reached by every thread.
__global__ void running_totals(const int* x, int* out, int cols) {
    __shared__ int totals[THREADS];
    int row = blockIdx.x, t = threadIdx.x;
    totals[t] = t < cols ? x[row * cols + t] : 0;

    for (int step = 1; step < cols; step *= 2) {
        if (t >= step) {
            int earlier = totals[t - step];
            __syncthreads();
            totals[t] += earlier;
        }
        __syncthreads();
    }

    if (t < cols) out[row * cols + t] = totals[t];
}

void solve(const int* x, int* out, int rows, int cols) {
    running_totals<<<rows, THREADS>>>(x, out, cols);
}
