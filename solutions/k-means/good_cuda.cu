// A point is one float2, and the centres are in shared memory beside the sums.

const int THREADS = 256, MOST = 64;

__global__ void assign(const float2* points, const float2* centres, int* labels, float* totals,
                       int n, int k) {
    __shared__ float2 near[MOST];
    __shared__ float sums[3][MOST];
    int t = threadIdx.x;
    if (t < k) {
        near[t] = centres[t];
        sums[0][t] = sums[1][t] = sums[2][t] = 0.0f;
    }
    __syncthreads();
    for (int i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS) {
        float2 point = points[i];
        int label = 0;
        float least = INFINITY;
        for (int c = 0; c < k; c++) {
            float dx = point.x - near[c].x, dy = point.y - near[c].y, far = dx * dx + dy * dy;
            if (far < least) label = c, least = far;
        }
        labels[i] = label;
        atomicAdd(&sums[0][label], point.x);
        atomicAdd(&sums[1][label], point.y);
        atomicAdd(&sums[2][label], 1.0f);
    }
    __syncthreads();
    if (t < k)
        for (int field = 0; field < 3; field++) atomicAdd(&totals[field * MOST + t], sums[field][t]);
}

__global__ void divide(const float* centres, const float* totals, float* moved) {
    int c = threadIdx.y, i = 2 * c + threadIdx.x;
    float count = totals[2 * MOST + c];
    moved[i] = count > 0 ? totals[threadIdx.x * MOST + c] / count : centres[i];
}

void solve(const float* points, const float* centres, int* labels, float* moved, int n, int k) {
    float* totals;
    cudaMalloc(&totals, 3 * MOST * sizeof(float));
    cudaMemset(totals, 0, 3 * MOST * sizeof(float));
    assign<<<128, THREADS>>>((const float2*)points, (const float2*)centres, labels, totals, n, k);
    divide<<<1, dim3(2, k)>>>(centres, totals, moved);
    cudaFree(totals);
}
