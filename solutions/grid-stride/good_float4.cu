// The grid strides over groups of four elements, and its first threads take the few left over.

const int THREADS = 256;

__global__ void scale_and_add(float scale, const float* x, const float* y, float* out, int n) {
    int first = blockIdx.x * THREADS + threadIdx.x;
    for (int i = first; i < n / 4; i += gridDim.x * THREADS) {
        float4 p = ((const float4*)x)[i], q = ((const float4*)y)[i];
        ((float4*)out)[i] = make_float4(scale * p.x + q.x, scale * p.y + q.y,
                                        scale * p.z + q.z, scale * p.w + q.w);
    }
    int last = n / 4 * 4 + first;
    if (last < n) out[last] = scale * x[last] + y[last];
}

void solve(float scale, const float* x, const float* y, int max_blocks, float* out, int n) {
    int blocks = min((n + 4 * THREADS - 1) / (4 * THREADS), max_blocks);
    scale_and_add<<<blocks, THREADS>>>(scale, x, y, out, n);
}
