// A thread for each output, with its window cut to the image.

__global__ void pool(const float* x, int window, int stride, int pad, float* out, int2 in, int2 size) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= size.y || col >= size.x) return;
    int top = row * stride - pad, left = col * stride - pad;
    float peak = -INFINITY;
    for (int i = max(top, 0); i < min(top + window, in.y); i++)
        for (int j = max(left, 0); j < min(left + window, in.x); j++)
            peak = fmaxf(peak, x[(blockIdx.z * in.y + i) * in.x + j]);
    out[(blockIdx.z * size.y + row) * size.x + col] = peak;
}

void solve(const float* x, int window, int stride, int pad, float* out, int channels, int rows,
           int cols) {
    int2 size = {(cols + 2 * pad - window) / stride + 1, (rows + 2 * pad - window) / stride + 1};
    dim3 blocks((size.x + 31) / 32, (size.y + 7) / 8, channels);
    pool<<<blocks, dim3(32, 8)>>>(x, window, stride, pad, out, {cols, rows}, size);
}
