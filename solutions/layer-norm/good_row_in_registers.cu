// A warp keeps its row in registers, so x is read once and the variance is taken about the true
// mean. Only the columns beyond 32 * KEPT are read again.

const int WARPS = 8;

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

template <int KEPT>
__global__ void layer_norm(const float* x, const float* gain, const float* bias, float* out,
                           int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y;
    if (row >= rows) return;
    x += row * cols;
    out += row * cols;

    float shift = x[0], kept[KEPT];  // The shift keeps the digits of a row far from zero.
#pragma unroll
    for (int j = 0; j < KEPT; j++) kept[j] = 32 * j + lane < cols ? x[32 * j + lane] - shift : 0.0f;
    auto for_each = [&](auto visit) {
#pragma unroll
        for (int j = 0; j < KEPT; j++)
            if (32 * j + lane < cols) visit(32 * j + lane, kept[j]);
        for (int col = 32 * KEPT + lane; col < cols; col += 32) visit(col, x[col] - shift);
    };

    float total = 0.0f, squares = 0.0f;
    for_each([&](int, float value) { total += value; });
    float mean = warp_sum(total) / cols;
    for_each([&](int, float value) { squares += (value - mean) * (value - mean); });
    float scale = rsqrtf(warp_sum(squares) / cols + 1e-5f);
    for_each([&](int c, float value) { out[c] = (value - mean) * scale * gain[c] + bias[c]; });
}

void solve(const float* x, const float* gain, const float* bias, float* out, int rows, int cols) {
    dim3 blocks((rows + WARPS - 1) / WARPS), threads(32, WARPS);
    if (cols <= 512) layer_norm<16><<<blocks, threads>>>(x, gain, bias, out, rows, cols);
    else layer_norm<32><<<blocks, threads>>>(x, gain, bias, out, rows, cols);
}
