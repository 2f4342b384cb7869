// A warp keeps its row in registers, so x is read once and the variance is taken about the true
// mean. Only the columns beyond 32 * KEPT are read again.

const int WARPS = 8;

__device__ float warp_sum(float value) {
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(0xffffffff, value, distance);
    return value;
}

__device__ float square(float value) { return value * value; }

// The row has at least 32 * KEPT columns, so those need no guard.
// KEPT may be 0 and an array may not be empty, so `kept` has a spare place.
template <int KEPT>
__global__ void layer_norm(const float* x, const float* gain, const float* bias, float* out,
                           int rows, int cols) {
    int lane = threadIdx.x, row = blockIdx.x * WARPS + threadIdx.y, rest = 32 * KEPT + lane;
    if (row >= rows) return;
    x += row * cols;
    out += row * cols;

    // The shift keeps the digits of a row that lies far from zero.
    float shift = x[0], kept[KEPT + 1], total = 0.0f, squares = 0.0f;
#pragma unroll
    for (int j = 0; j < KEPT; j++) total += kept[j] = x[32 * j + lane] - shift;
    for (int col = rest; col < cols; col += 32) total += x[col] - shift;
    float mean = warp_sum(total) / cols;

#pragma unroll
    for (int j = 0; j < KEPT; j++) squares += square(kept[j] -= mean);
    for (int col = rest; col < cols; col += 32) squares += square(x[col] - shift - mean);
    float scale = rsqrtf(warp_sum(squares) / cols + 1e-5f);

    auto write = [&](int col, float value) { out[col] = value * scale * gain[col] + bias[col]; };
#pragma unroll
    for (int j = 0; j < KEPT; j++) write(32 * j + lane, kept[j]);
    for (int col = rest; col < cols; col += 32) write(col, x[col] - shift - mean);
}

void solve(const float* x, const float* gain, const float* bias, float* out, int rows, int cols) {
    dim3 blocks((rows + WARPS - 1) / WARPS), threads(32, WARPS);
    if (cols >= 1024) layer_norm<32><<<blocks, threads>>>(x, gain, bias, out, rows, cols);
    else if (cols >= 512) layer_norm<16><<<blocks, threads>>>(x, gain, bias, out, rows, cols);
    else layer_norm<0><<<blocks, threads>>>(x, gain, bias, out, rows, cols);
}
