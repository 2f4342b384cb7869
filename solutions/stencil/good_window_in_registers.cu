// No tile: each thread loads 20 elements as vectors, and makes four outputs from them.
//
// Expected: full-marks

const int RADIUS = 8, EACH = 4, WIDTH = EACH + 2 * RADIUS;

__global__ void smooth(const float* x, float* out, int n) {
    int first = (blockIdx.x * blockDim.x + threadIdx.x) * EACH, left = first - RADIUS;
    __align__(16) float window[WIDTH];
    if (left >= 0 && left + WIDTH <= n)
        for (int j = 0; j < WIDTH / 4; j++)
            reinterpret_cast<float4*>(window)[j] = reinterpret_cast<const float4*>(x + left)[j];
    else
        for (int j = 0; j < WIDTH; j++) window[j] = left + j >= 0 && left + j < n ? x[left + j] : 0;
    for (int j = 0; j < EACH; j++) {
        float total = 0;
        for (int k = 0; k <= 2 * RADIUS; k++) total += window[j + k];
        if (first + j < n) out[first + j] = total * (1.0f / (2 * RADIUS + 1));
    }
}

void solve(const float* x, float* out, int n) {
    smooth<<<(n + 256 * EACH - 1) / (256 * EACH), 256>>>(x, out, n);
}
