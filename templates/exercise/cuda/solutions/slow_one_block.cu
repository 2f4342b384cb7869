// Right, but one block does it all while the rest of the card idles.
//
// Expected: slow

constexpr int THREADS = 256;

__global__ void kernel(float factor, const float* x, float* out, int n) {
    for (int i = threadIdx.x; i < n; i += THREADS) out[i] = factor * x[i];
}

void solve(float factor, const float* x, float* out, int n) {
    kernel<<<1, THREADS>>>(factor, x, out, n);
}
