// A warp for each token, with its lanes side by side along the token's row.

const int WARPS = 8;

__global__ void embed(const int* ids, const float* table, float* out, int tokens, int width) {
    int token = blockIdx.x * WARPS + threadIdx.y;
    if (token >= tokens) return;
    const float* row = table + ids[token] * width;
    for (int col = threadIdx.x; col < width; col += 32) out[token * width + col] = row[col];
}

void solve(const int* ids, const float* table, float* out, int tokens, int vocab, int width) {
    embed<<<(tokens + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(ids, table, out, tokens, width);
}
