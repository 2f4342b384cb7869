// A warp takes four queries, so each key and value that it reads from shared memory serves four.

const int DIM = 32, TILE = 32, EACH = 4, WARPS = TILE / EACH;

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

// A number for each of a warp's queries, which one load brings.
struct alignas(4 * EACH) Four { float of[EACH]; };

__global__ void attend(const float* q, const float* k, const float* v, float* out, int tokens) {
    __shared__ float k_tile[TILE][DIM + 1], v_tile[TILE][DIM];
    __shared__ Four queries[WARPS][DIM], weights[WARPS][TILE];
    int lane = threadIdx.x, warp = threadIdx.y, first = blockIdx.x * TILE + warp * EACH;
    int column = blockIdx.y * tokens * DIM + lane;
    auto load = [&](const float* a, int row) { return row < tokens ? a[column + row * DIM] : 0.0f; };

    Four peak, total = {}, mixed = {};
    for (int j = 0; j < EACH; j++) {
        queries[warp][lane].of[j] = load(q, first + j) / sqrtf(DIM);
        peak.of[j] = -INFINITY;
    }
    for (int start = 0; start <= blockIdx.x * TILE; start += TILE) {
        for (int row = warp; row < TILE; row += WARPS) {
            k_tile[row][lane] = load(k, start + row);
            v_tile[row][lane] = load(v, start + row);
        }
        __syncthreads();

        // Here a lane stands for a key.
        Four score = {}, weight;
        for (int i = 0; i < DIM; i++) {
            Four query = queries[warp][i];
            for (int j = 0; j < EACH; j++) score.of[j] += query.of[j] * k_tile[lane][i];
        }
#pragma unroll
        for (int j = 0; j < EACH; j++) {
            if (start + lane > first + j) score.of[j] = -INFINITY;
            float new_peak = fmaxf(peak.of[j], warp_max(score.of[j]));
            float shrink = expf(peak.of[j] - new_peak);
            weight.of[j] = expf(score.of[j] - new_peak);
            peak.of[j] = new_peak;
            total.of[j] = total.of[j] * shrink + weight.of[j];
            mixed.of[j] *= shrink;
        }
        weights[warp][lane] = weight;
        __syncwarp();

        // And here for a column of the output.
        for (int i = 0; i < TILE; i++) {
            weight = weights[warp][i];
            for (int j = 0; j < EACH; j++) mixed.of[j] += weight.of[j] * v_tile[i][lane];
        }
        __syncthreads();
    }
#pragma unroll
    for (int j = 0; j < EACH; j++) {
        float all = warp_sum(total.of[j]);
        if (first + j < tokens) out[column + (first + j) * DIM] = mixed.of[j] / all;
    }
}

void solve(const float* q, const float* k, const float* v, float* out, int heads, int tokens) {
    attend<<<dim3((tokens + TILE - 1) / TILE, heads), dim3(32, WARPS)>>>(q, k, v, out, tokens);
}
