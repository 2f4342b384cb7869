// Takes the size as a size_t. Expected: compile-error
// Says: calls void solve\(const float\* a, const float\* b, float\* out, int n\), but this is void solve\(.*size_t n\)

__global__ void add(const float* a, const float* b, float* out, size_t n) {
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}

extern "C" void solve(const float* a, const float* b, float* out, size_t n) {  // <- here
    add<<<(n + 255) / 256, 256>>>(a, b, out, n);
}
