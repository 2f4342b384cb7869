// A thread takes four elements with 16-byte loads and stores. The last few go one at a time.

const int THREADS = 256;

__device__ float activate(float a, float b) { return fmaxf(a * b, 0.0f); }

__global__ void multiply_relu(const float* a, const float* b, float* out, int n) {
    int i = 4 * (blockIdx.x * THREADS + threadIdx.x);
    if (i + 4 <= n) {
        float4 p = *(const float4*)(a + i), q = *(const float4*)(b + i);
        *(float4*)(out + i) = make_float4(activate(p.x, q.x), activate(p.y, q.y),
                                          activate(p.z, q.z), activate(p.w, q.w));
    } else {
        for (; i < n; i++) out[i] = activate(a[i], b[i]);
    }
}

void solve(const float* a, const float* b, float* out, int n) {
    multiply_relu<<<(n + 4 * THREADS - 1) / (4 * THREADS), THREADS>>>(a, b, out, n);
}
