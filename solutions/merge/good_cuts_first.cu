// A first kernel finds every tile's co-rank at once, so that no block waits for a search.

const int THREADS = 128, EACH = 7, TILE = THREADS * EACH;

__device__ int co_rank(const int* a, int m, const int* b, int n, int k) {
    int low = max(0, k - n), high = min(k, m);
    while (low < high) {
        int i = (low + high) / 2;
        if (a[i] <= b[k - i - 1]) low = i + 1;
        else high = i;
    }
    return low;
}

__global__ void cut(const int* a, int m, const int* b, int n, int* cuts, int tiles) {
    int tile = blockIdx.x * blockDim.x + threadIdx.x;
    if (tile <= tiles) cuts[tile] = co_rank(a, m, b, n, min(tile * TILE, m + n));
}

__global__ void merge(const int* a, const int* b, const int* cuts, int* out, int total) {
    __shared__ int tile[TILE], merged[TILE];
    int t = threadIdx.x, first = blockIdx.x * TILE, count = min(TILE, total - first);
    int a_first = cuts[blockIdx.x], split = cuts[blockIdx.x + 1] - a_first;
    for (int k = t; k < count; k += THREADS)
        tile[k] = k < split ? a[a_first + k] : b[first - a_first + k - split];
    __syncthreads();

    int own = min(t * EACH, count);
    int i = co_rank(tile, split, tile + split, count - split, own), j = split + own - i;
    for (int k = own; k < min(own + EACH, count); k++)
        merged[k] = tile[j == count || (i < split && tile[i] <= tile[j]) ? i++ : j++];
    __syncthreads();

    for (int k = t; k < count; k += THREADS) out[first + k] = merged[k];
}

void solve(const int* a, const int* b, int* out, int m, int n) {
    int tiles = (m + n + TILE - 1) / TILE, *cuts;
    cudaMalloc(&cuts, (tiles + 1) * sizeof(int));
    cut<<<tiles / 32 + 1, 32>>>(a, m, b, n, cuts, tiles);
    merge<<<tiles, THREADS>>>(a, b, cuts, out, m + n);
    cudaFree(cuts);
}
