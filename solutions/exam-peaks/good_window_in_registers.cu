// No tile: each thread loads 12 samples as vectors, and judges the middle four.
//
// Expected: full-marks

const int RADIUS = 4, EACH = 4, WIDTH = EACH + 2 * RADIUS, BINS = 64, THREADS = 256;

__global__ void count_peaks(const int* signal, int* counts, int n) {
    __shared__ int bins[BINS];
    int t = threadIdx.x, stride = gridDim.x * THREADS * EACH;
    if (t < BINS) bins[t] = 0;
    __syncthreads();
    for (int left = (blockIdx.x * THREADS + t) * EACH - RADIUS; left + RADIUS < n; left += stride) {
        __align__(16) int window[WIDTH];
        if (left >= 0 && left + WIDTH <= n)
            for (int j = 0; j < WIDTH; j += 4)
                *(int4*)(window + j) = *(const int4*)(signal + left + j);
        else
            for (int j = 0; j < WIDTH; j++)
                window[j] = left + j >= 0 && left + j < n ? signal[left + j] : -1;
        for (int j = RADIUS; j < RADIUS + EACH; j++) {
            int rival = -1;
            for (int k = 1; k <= RADIUS; k++) rival = max(rival, max(window[j - k], window[j + k]));
            if (window[j] > rival) atomicAdd(&bins[window[j] / 16], 1);
        }
    }
    __syncthreads();
    if (t < BINS) atomicAdd(&counts[t], bins[t]);
}

void solve(const int* signal, int* counts, int n) {
    int blocks = (n + THREADS * EACH - 1) / (THREADS * EACH);
    count_peaks<<<blocks < 256 ? blocks : 256, THREADS>>>(signal, counts, n);
}
