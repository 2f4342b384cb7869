// A warp for each token, which reads that token only once.

const int WARPS = 8;

__global__ void scatter(const int* tokens, const float* dy, float* dtable, int n, int dim) {
    int i = blockIdx.x * WARPS + threadIdx.y;
    if (i >= n) return;
    float* row = dtable + tokens[i] * dim;
    for (int col = threadIdx.x; col < dim; col += 32) atomicAdd(&row[col], dy[i * dim + col]);
}

void solve(const int* tokens, const float* dy, float* dtable, int n, int dim, int vocab) {
    scatter<<<(n + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(tokens, dy, dtable, n, dim);
}
