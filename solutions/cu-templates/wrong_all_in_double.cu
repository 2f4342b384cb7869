// Ignores T and works in double, which has too few digits for a 64-bit integer.
// Expected: wrong-answer

template <typename T, int BLOCK>
__global__ void block_peaks(const T* x, T* peaks, int n) {
    __shared__ double tile[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    // Repeating the last element changes no maximum, whatever the type.
    tile[t] = x[min(i, n - 1)];
#pragma unroll
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) tile[t] = max(tile[t], tile[t + half]);
    }
    if (t == 0) peaks[blockIdx.x] = tile[0];
}
