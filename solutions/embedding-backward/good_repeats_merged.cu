// Among each 32 tokens, the rows of a repeated one are added in a register first, so a common token
// costs one atomic for each column and not one for each repeat.

const int WARPS = 8;

__global__ void scatter(const int* tokens, const float* dy, float* dtable, int n, int dim) {
    int i = blockIdx.x * WARPS + threadIdx.y, lane = threadIdx.x, first = i - i % 32;
    if (i >= n) return;
    int neighbour = first + lane < n ? tokens[first + lane] : -1;
    int token = __shfl_sync(0xffffffff, neighbour, i % 32);
    unsigned repeats = __ballot_sync(0xffffffff, neighbour == token);
    if (__ffs(repeats) - 1 != i % 32) return;  // The warp of the first repeat adds them all.

    for (int col = lane; col < dim; col += 32) {
        float total = dy[i * dim + col];
        for (unsigned left = repeats & (repeats - 1); left; left &= left - 1)
            total += dy[(first + __ffs(left) - 1) * dim + col];
        atomicAdd(&dtable[token * dim + col], total);
    }
}

void solve(const int* tokens, const float* dy, float* dtable, int n, int dim, int vocab) {
    scatter<<<(n + WARPS - 1) / WARPS, dim3(32, WARPS)>>>(tokens, dy, dtable, n, dim);
}
