// Coalesced 16-byte accesses: each request touches 16 sectors, and wastes nothing.
//
// Expected: full-marks

const int THREADS = 256;

__global__ void saxpy(float scale, const float* x, const float* y, float* out, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
    for (int i = first; i < n / 4; i += stride) {
        float4 a = reinterpret_cast<const float4*>(x)[i], b = reinterpret_cast<const float4*>(y)[i];
        reinterpret_cast<float4*>(out)[i] = make_float4(
            scale * a.x + b.x, scale * a.y + b.y, scale * a.z + b.z, scale * a.w + b.w);
    }
    for (int i = n / 4 * 4 + first; i < n; i += stride) out[i] = scale * x[i] + y[i];
}

void solve(float scale, const float* x, const float* y, int max_blocks, float* out, int n) {
    int blocks = (n + THREADS - 1) / THREADS;
    saxpy<<<blocks < max_blocks ? blocks : max_blocks, THREADS>>>(scale, x, y, out, n);
}
