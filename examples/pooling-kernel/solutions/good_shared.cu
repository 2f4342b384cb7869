__global__ void pool(const float* x, float* out, int n) {
    __shared__ float tile[130];
    int i = blockIdx.x * blockDim.x + threadIdx.x, own = threadIdx.x;
    if (i < n) tile[own + 2] = x[i];
    if (own < 2) tile[own] = i >= 2 ? x[i - 2] : 0;
    __syncthreads();
    if (i < n) out[i] = tile[own] + tile[own + 1] + tile[own + 2];
}
