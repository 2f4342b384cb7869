// A thread holds four points, so each centre is read once for all four, and costs two multiply-adds
// for each: |c|^2 - 2 c.p ranks the centres as distance does. Each warp has sums of its own.

const int THREADS = 256, WARPS = THREADS / 32, MOST = 64, EACH = 4;

__global__ void assign(const float2* points, const float2* centres, int* labels, float* totals,
                       int n, int k) {
    __shared__ float4 terms[MOST];
    __shared__ float sums[WARPS][3 * MOST];
    int t = threadIdx.x;
    if (t < k) {
        float2 c = centres[t];
        terms[t] = make_float4(-2.0f * c.x, -2.0f * c.y, c.x * c.x + c.y * c.y, 0.0f);
    }
    if (t < 3 * k)
        for (int w = 0; w < WARPS; w++) sums[w][t] = 0.0f;
    __syncthreads();

    for (int i = blockIdx.x * THREADS * EACH + t; i < n; i += gridDim.x * THREADS * EACH) {
        float2 point[EACH];
        float least[EACH];
        int label[EACH] = {};
        for (int j = 0; j < EACH; j++) {
            point[j] = points[min(i + j * THREADS, n - 1)];
            least[j] = INFINITY;
        }
        for (int c = 0; c < k; c++) {
            float4 term = terms[c];
            for (int j = 0; j < EACH; j++) {
                float rank = fmaf(term.x, point[j].x, fmaf(term.y, point[j].y, term.z));
                if (rank < least[j]) label[j] = c, least[j] = rank;
            }
        }
        for (int j = 0; j < EACH; j++) {
            if (i + j * THREADS >= n) continue;
            labels[i + j * THREADS] = label[j];
            float* sum = &sums[t / 32][3 * label[j]];
            atomicAdd(sum, point[j].x);
            atomicAdd(sum + 1, point[j].y);
            atomicAdd(sum + 2, 1.0f);
        }
    }
    __syncthreads();
    if (t >= 3 * k) return;
    float total = 0.0f;
    for (int w = 0; w < WARPS; w++) total += sums[w][t];
    atomicAdd(&totals[t], total);
}

__global__ void divide(const float* centres, const float* totals, float* moved) {
    int c = threadIdx.y, i = 2 * c + threadIdx.x;
    float count = totals[3 * c + 2];
    moved[i] = count > 0 ? totals[3 * c + threadIdx.x] / count : centres[i];
}

void solve(const float* points, const float* centres, int* labels, float* moved, int n, int k) {
    int blocks = min((n - 1) / (THREADS * EACH) + 1, 512);
    float* totals;
    cudaMalloc(&totals, 3 * k * sizeof(float));
    cudaMemset(totals, 0, 3 * k * sizeof(float));
    assign<<<blocks, THREADS>>>((const float2*)points, (const float2*)centres, labels, totals,
                                n, k);
    divide<<<1, dim3(2, k)>>>(centres, totals, moved);
    cudaFree(totals);
}
