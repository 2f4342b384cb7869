// A warp for each row. One pass gives the mean and the variance, measured from the first value.

const int WARPS = 8;
const float EPSILON = 1e-5f;

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__global__ void layer_norm(const float* x, const float* gain, const float* bias, float* out,
                           int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    x += row * cols;
    out += row * cols;

    float shift = x[0], total = 0.0f, squares = 0.0f;
    for (int col = lane; col < cols; col += 32) {
        float value = x[col] - shift;
        total += value;
        squares += value * value;
    }
    float mean = warp_sum(total) / cols;
    float scale = rsqrtf(warp_sum(squares) / cols - mean * mean + EPSILON);
    for (int col = lane; col < cols; col += 32)
        out[col] = (x[col] - shift - mean) * scale * gain[col] + bias[col];
}

void solve(const float* x, const float* gain, const float* bias, float* out, int rows, int cols) {
    layer_norm<<<(rows + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(x, gain, bias, out, rows, cols);
}
