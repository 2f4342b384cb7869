// One kernel for many types. README.md has the lesson.

// TODO: this is right only where T is float and BLOCK is 256. Make it right for all of them.
template <typename T, int BLOCK>
__global__ void block_peaks(const T* x, T* peaks, int n) {
    __shared__ float tile[256];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    tile[t] = i < n ? x[i] : -3.402823466e38f;
    for (int half = 128; half > 0; half /= 2) {
        __syncthreads();
        if (t < half) tile[t] = fmaxf(tile[t], tile[t + half]);
    }
    if (t == 0) peaks[blockIdx.x] = tile[0];
}
