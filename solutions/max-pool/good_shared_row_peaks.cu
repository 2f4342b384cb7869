// A thread takes several outputs down a column. It finds the peak of each input row once, and gives
// it to every window that holds that row.

const int WARPS = 4, EACH = 4;

__global__ void pool(const float* x, int window, int stride, int pad, float* out, int2 in,
                     int2 size) {
    int col = blockIdx.x * 32 + threadIdx.x, first = (blockIdx.y * WARPS + threadIdx.y) * EACH;
    if (first >= size.y || col >= size.x) return;
    x += blockIdx.z * in.y * in.x;
    out += blockIdx.z * size.y * size.x;
    int left = max(col * stride - pad, 0), right = min(col * stride - pad + window, in.x);
    int top = first * stride - pad, next = 0;

    float peaks[EACH];
#pragma unroll
    for (int k = 0; k < EACH; k++) peaks[k] = -INFINITY;
#pragma unroll
    for (int k = 0; k < EACH; k++) {
        if (first + k >= size.y) break;
        int start = top + k * stride;
        for (next = max(next, start); next < min(start + window, in.y); next++) {
            float peak = -INFINITY;
            for (int j = left; j < right; j++) peak = fmaxf(peak, x[next * in.x + j]);
#pragma unroll
            for (int later = k; later < EACH; later++)
                if (next >= top + later * stride) peaks[later] = fmaxf(peaks[later], peak);
        }
        out[(first + k) * size.x + col] = peaks[k];
    }
}

void solve(const float* x, int window, int stride, int pad, float* out, int channels, int rows,
           int cols) {
    int2 size = {(cols + 2 * pad - window) / stride + 1, (rows + 2 * pad - window) / stride + 1};
    dim3 blocks((size.x + 31) / 32, (size.y + WARPS * EACH - 1) / (WARPS * EACH), channels);
    pool<<<blocks, dim3(32, WARPS)>>>(x, window, stride, pad, out, {cols, rows}, size);
}
