// A block for each head. Its warps share out the cache, and then merge their online softmaxes.

const int DIM = 64, WARPS = 16;
const float SCALE = 0.125f;  // One over the root of DIM.

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__global__ void decode(const float* q, const float* keys, const float* values, int length,
                       float* out, int capacity) {
    __shared__ float peaks[WARPS], totals[WARPS], parts[WARPS][DIM];
    int lane = threadIdx.x, warp = threadIdx.y, head = blockIdx.x;
    float q_low = q[head * DIM + lane] * SCALE, q_high = q[head * DIM + lane + 32] * SCALE;

    float peak = -INFINITY, total = 0.0f, low = 0.0f, high = 0.0f;
    for (int token = warp; token < length; token += WARPS) {
        int at = (head * capacity + token) * DIM + lane;
        float score = warp_sum(q_low * keys[at] + q_high * keys[at + 32]);
        float new_peak = fmaxf(peak, score);
        float shrink = expf(peak - new_peak), weight = expf(score - new_peak);
        peak = new_peak;
        total = total * shrink + weight;
        low = low * shrink + weight * values[at];
        high = high * shrink + weight * values[at + 32];
    }
    parts[warp][lane] = low;
    parts[warp][lane + 32] = high;
    if (lane == 0) {
        peaks[warp] = peak;
        totals[warp] = total;
    }
    __syncthreads();

    int col = warp * 32 + lane;
    if (col < DIM) {
        for (int part = 0; part < WARPS; part++) peak = fmaxf(peak, peaks[part]);
        float all = 0.0f, mixed = 0.0f;
        for (int part = 0; part < WARPS; part++) {
            float shrink = expf(peaks[part] - peak);
            all += totals[part] * shrink;
            mixed += parts[part][col] * shrink;
        }
        out[head * DIM + col] = mixed / all;
    }
}

void solve(const float* q, const float* keys, const float* values, int length, float* out,
           int heads, int capacity) {
    decode<<<heads, dim3(32, WARPS)>>>(q, keys, values, length, out, capacity);
}
