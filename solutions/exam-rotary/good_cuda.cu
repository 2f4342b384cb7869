// A thread for each pair of one token, which works out its angle once and turns every head.

const int WARPS = 8;

__global__ void rotate(const float* x, const int* positions, const float* frequencies, float* out,
                       int tokens, int heads, int pairs) {
    int token = blockIdx.x * WARPS + threadIdx.y, pair = blockIdx.y * 32 + threadIdx.x;
    if (token >= tokens || pair >= pairs) return;
    float sine, cosine;
    sincosf(positions[token] * frequencies[pair], &sine, &cosine);
    for (int head = 0; head < heads; head++) {
        int at = (token * heads + head) * 2 * pairs + pair;
        float a = x[at], b = x[at + pairs];
        out[at] = a * cosine - b * sine;
        out[at + pairs] = a * sine + b * cosine;
    }
}

void solve(const float* x, const int* positions, const float* frequencies, float* out,
           int tokens, int heads, int pairs) {
    dim3 blocks((tokens + WARPS - 1) / WARPS, (pairs + 31) / 32);
    rotate<<<blocks, dim3(32, WARPS)>>>(x, positions, frequencies, out, tokens, heads, pairs);
}
