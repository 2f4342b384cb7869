// Each block loads its elements and their halo once, into shared memory.

const int RADIUS = 8, WINDOW = 2 * RADIUS + 1;
const int THREADS = 256, WIDTH = THREADS + 2 * RADIUS;

__global__ void smooth(const float* x, float* out, int n) {
    __shared__ float tile[WIDTH];
    int t = threadIdx.x, first = blockIdx.x * THREADS;
    for (int j = t; j < WIDTH; j += THREADS) {
        int i = first - RADIUS + j;
        tile[j] = 0 <= i && i < n ? x[i] : 0.0f;
    }
    __syncthreads();

    if (first + t < n) {
        float total = 0.0f;
        for (int k = 0; k < WINDOW; k++) total += tile[t + k];
        out[first + t] = total * (1.0f / WINDOW);
    }
}

void solve(const float* x, float* out, int n) {
    smooth<<<(n + THREADS - 1) / THREADS, THREADS>>>(x, out, n);
}
