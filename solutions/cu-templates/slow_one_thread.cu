// One thread of each block looks at all of its values.
// Expected: slow

template <typename T, int BLOCK>
__global__ void block_peaks(const T* x, T* peaks, int n) {
    if (threadIdx.x > 0) return;
    int first = blockIdx.x * BLOCK;
    T peak = x[first];
    for (int i = first + 1; i < min(first + BLOCK, n); i++) peak = max(peak, x[i]);
    peaks[blockIdx.x] = peak;
}
