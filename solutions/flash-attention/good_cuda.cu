// A warp for each query, which folds tiles of keys and values into an online softmax.

const int DIM = 32, WARPS = 32;

__device__ float warp_max(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value = fmaxf(value, __shfl_xor_sync(0xffffffff, value, distance));
    return value;
}

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__global__ void attend(const float* q, const float* k, const float* v, float* out, int tokens) {
    __shared__ float q_tile[WARPS][DIM], k_tile[WARPS][DIM + 1], v_tile[WARPS][DIM];
    int lane = threadIdx.x, warp = threadIdx.y, query = blockIdx.x * WARPS + warp;
    int column = blockIdx.y * tokens * DIM + lane;
    q_tile[warp][lane] = query < tokens ? q[column + query * DIM] / sqrtf(DIM) : 0.0f;

    float peak = -INFINITY, total = 0.0f, mixed = 0.0f;
    for (int start = 0; start <= blockIdx.x * WARPS; start += WARPS) {
        int token = start + warp;
        k_tile[warp][lane] = token < tokens ? k[column + token * DIM] : 0.0f;
        v_tile[warp][lane] = token < tokens ? v[column + token * DIM] : 0.0f;
        __syncthreads();

        // Here a lane stands for a key.
        float score = 0.0f;
        for (int i = 0; i < DIM; i++) score += q_tile[warp][i] * k_tile[lane][i];
        if (start + lane > query) score = -INFINITY;
        float new_peak = fmaxf(peak, warp_max(score));
        float shrink = expf(peak - new_peak), weight = expf(score - new_peak);
        peak = new_peak;
        total = total * shrink + weight;

        // And here for a column of the output.
        mixed *= shrink;
        for (int i = 0; i < WARPS; i++)
            mixed += __shfl_sync(0xffffffff, weight, i) * v_tile[i][lane];
        __syncthreads();
    }
    total = warp_sum(total);
    if (query < tokens) out[column + query * DIM] = mixed / total;
}

void solve(const float* q, const float* k, const float* v, float* out, int heads, int tokens) {
    attend<<<dim3((tokens + WARPS - 1) / WARPS, heads), dim3(32, WARPS)>>>(q, k, v, out, tokens);
}
