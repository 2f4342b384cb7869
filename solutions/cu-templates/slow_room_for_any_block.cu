// Ignores BLOCK, and so reserves shared memory for the largest block in every launch.
// Expected: slow

template <typename T, int BLOCK>
__global__ void block_peaks(const T* x, T* peaks, int n) {
    __shared__ T tile[512];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    // Repeating the last element changes no maximum, whatever the type.
    tile[t] = x[min(i, n - 1)];
    for (int half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) tile[t] = max(tile[t], tile[t + half]);
    }
    if (t == 0) peaks[blockIdx.x] = tile[0];
}
