// No network: each value finds its place by a comparison with every other.
//
// Expected: slow

__global__ void sort_rows(const float* x, float* out, int n) {
    __shared__ float row[1024], sorted[1024];
    int t = threadIdx.x, place = 0;
    float value = row[t] = x[blockIdx.x * n + t];
    __syncthreads();
    for (int i = 0; i < n; i++) place += row[i] < value || (row[i] == value && i < t);
    sorted[place] = value;
    __syncthreads();
    out[blockIdx.x * n + t] = sorted[t];
}

void solve(const float* x, float* out, int rows, int n) { sort_rows<<<rows, n>>>(x, out, n); }
