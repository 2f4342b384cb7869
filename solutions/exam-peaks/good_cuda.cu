// Each block takes many tiles, each with its halo, and counts their peaks into bins of its own.

const int RADIUS = 4, BINS = 64, BIN_WIDTH = 16;
const int NO_SAMPLE = -1;  // Lower than any real one.
const int THREADS = 512, MAX_BLOCKS = 256;
const int WIDTH = THREADS + 2 * RADIUS;

__global__ void count_peaks(const int* signal, int* counts, int n) {
    __shared__ int tile[WIDTH], bins[BINS];
    int t = threadIdx.x;
    if (t < BINS) bins[t] = 0;

    for (int first = blockIdx.x * THREADS; first < n; first += gridDim.x * THREADS) {
        for (int j = t; j < WIDTH; j += THREADS) {
            int i = first - RADIUS + j;
            tile[j] = 0 <= i && i < n ? signal[i] : NO_SAMPLE;
        }
        __syncthreads();
        int height = tile[t + RADIUS], rival = NO_SAMPLE;
        for (int step = 1; step <= RADIUS; step++)
            rival = max(rival, max(tile[t + RADIUS - step], tile[t + RADIUS + step]));
        if (height > rival) atomicAdd(&bins[height / BIN_WIDTH], 1);
        __syncthreads();
    }
    if (t < BINS) atomicAdd(&counts[t], bins[t]);
}

void solve(const int* signal, int* counts, int n) {
    count_peaks<<<min((n + THREADS - 1) / THREADS, MAX_BLOCKS), THREADS>>>(signal, counts, n);
}
