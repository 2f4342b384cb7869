// Shuffles within each warp. A block of one warp is compiled with no shared memory and no barrier.
// Expected: full-marks

template <typename T, int BLOCK>
__global__ void block_peaks(const T* x, T* peaks, int n) {
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    T peak = x[min(i, n - 1)];
    for (int distance = 16; distance > 0; distance /= 2)
        peak = max(peak, __shfl_xor_sync(0xffffffff, peak, distance));
    if constexpr (BLOCK > 32) {
        __shared__ T of_warp[BLOCK / 32];
        if (t % 32 == 0) of_warp[t / 32] = peak;
        __syncthreads();
        if (t == 0)
            for (int warp = 1; warp < BLOCK / 32; warp++) peak = max(peak, of_warp[warp]);
    }
    if (t == 0) peaks[blockIdx.x] = peak;
}
