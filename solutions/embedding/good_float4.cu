// A warp for each token, which copies 16 bytes to a lane where the rows are aligned.

const int WARPS = 8;

template <class T>
__global__ void embed(const int* ids, const T* table, T* out, int tokens, int width) {
    int token = blockIdx.x * WARPS + threadIdx.y;
    if (token >= tokens) return;
    const T* row = table + ids[token] * width;
    for (int col = threadIdx.x; col < width; col += 32) out[token * width + col] = row[col];
}

void solve(const int* ids, const float* table, float* out, int tokens, int vocab, int width) {
    dim3 blocks((tokens + WARPS - 1) / WARPS), threads(32, WARPS);
    if (width % 4 == 0)
        embed<<<blocks, threads>>>(ids, (const float4*)table, (float4*)out, tokens, width / 4);
    else
        embed<<<blocks, threads>>>(ids, table, out, tokens, width);
}
