// The warp loads eight batches before it looks at one, so that it waits for memory less often.

const int WARPS = 4, AHEAD = 8;
const unsigned ALL_LANES = 0xFFFFFFFF;

__global__ void largest(const float* x, float* out, int rows, int n, int k) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    float best = -INFINITY, bar = -INFINITY;
    for (int first = 0; first < n; first += 32 * AHEAD) {
        float values[AHEAD];
        for (int j = 0; j < AHEAD; j++) {
            int col = first + 32 * j + lane;
            values[j] = col < n ? x[row * n + col] : -INFINITY;
        }
#pragma unroll
        for (float value : values) {
            for (unsigned left = __ballot_sync(ALL_LANES, value > bar); left; left &= left - 1) {
                float next = __shfl_sync(ALL_LANES, value, __ffs(left) - 1);
                float larger = __shfl_up_sync(ALL_LANES, best, 1);
                best = fmaxf(best, lane > 0 ? fminf(next, larger) : next);
            }
            bar = __shfl_sync(ALL_LANES, best, k - 1);
        }
    }
    if (lane < k) out[row * k + lane] = best;
}

void solve(const float* x, float* out, int rows, int n, int k) {
    largest<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(x, out, rows, n, k);
}
