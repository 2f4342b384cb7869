// A warp takes two rows, which share its loads of x. A code becomes a float with no conversion:
// it is put into the low bits of 2^23, and that is taken away again with the 8.

const int WARPS = 4, ROWS = 2;

__device__ float warp_sum(float value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(0xFFFFFFFF, value, step);
    return value;
}

__global__ void matvec(const int* packed, const float* scales, const float* x, float* out, int rows,
                       int groups) {
    int lane = threadIdx.x, top = (blockIdx.x * WARPS + threadIdx.y) * ROWS;
    float totals[ROWS] = {};
    for (int group = 0; group < groups; group++) {
        float values[8];
        for (int j = 0; j < 8; j++) values[j] = x[256 * group + 32 * j + lane];
        for (int r = 0; r < ROWS; r++) {
            int at = min(top + r, rows - 1) * groups + group, word = packed[32 * at + lane];
            float part = 0;
            for (int j = 0; j < 8; j++)
                part += (__int_as_float(0x4B000000 | (word >> 4 * j & 15)) - 8388616.0f) * values[j];
            totals[r] += part * scales[at];
        }
    }
    for (int r = 0; r < ROWS; r++) {
        float total = warp_sum(totals[r]);
        if (lane == 0 && top + r < rows) out[top + r] = total;
    }
}

void solve(const int* packed, const float* scales, const float* x, float* out, int rows,
           int groups) {
    int blocks = (rows + WARPS * ROWS - 1) / (WARPS * ROWS);
    matvec<<<blocks, dim3(32, WARPS)>>>(packed, scales, x, out, rows, groups);
}
