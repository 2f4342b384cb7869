// A value for each thread. Stages within a warp are shuffles, and only longer ones need a barrier.

__global__ void sort_rows(const float* x, float* out, int n) {
    __shared__ float row[1024];
    int t = threadIdx.x;
    float value = t < n ? x[blockIdx.x * n + t] : INFINITY;
    for (int length = 2; length <= blockDim.x; length *= 2) {
        int distance = length / 2;
        auto keep = [&](float other) {
            bool wants_smaller = !(t & distance) == !(t & length);
            value = wants_smaller ? fminf(value, other) : fmaxf(value, other);
        };
        for (; distance >= 32; distance /= 2) {
            row[t] = value;
            __syncthreads();
            keep(row[t ^ distance]);
            __syncthreads();
        }
        for (; distance > 0; distance /= 2) keep(__shfl_xor_sync(0xFFFFFFFF, value, distance));
    }
    if (t < n) out[blockIdx.x * n + t] = value;
}

void solve(const float* x, float* out, int rows, int n) {
    int size = 32;
    while (size < n) size *= 2;
    sort_rows<<<rows, size>>>(x, out, n);
}
