// Zero exists in every type, but it beats a block of negative values.
// Expected: wrong-answer

template <typename T, int BLOCK>
__global__ void block_peaks(const T* x, T* peaks, int n) {
    __shared__ T tile[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    tile[t] = i < n ? x[i] : T(0);
#pragma unroll
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) tile[t] = max(tile[t], tile[t + half]);
    }
    if (t == 0) peaks[blockIdx.x] = tile[0];
}
