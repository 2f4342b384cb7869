// A thread adds four elements with 16-byte loads and stores. The last few go one at a time.

const int THREADS = 256;

__global__ void add(const float* a, const float* b, float* out, int n) {
    int i = 4 * (blockIdx.x * THREADS + threadIdx.x);
    if (i + 4 <= n) {
        float4 p = *(const float4*)(a + i), q = *(const float4*)(b + i);
        *(float4*)(out + i) = make_float4(p.x + q.x, p.y + q.y, p.z + q.z, p.w + q.w);
    } else {
        for (; i < n; i++) out[i] = a[i] + b[i];
    }
}

void solve(const float* a, const float* b, float* out, int n) {
    add<<<(n + 4 * THREADS - 1) / (4 * THREADS), THREADS>>>(a, b, out, n);
}
