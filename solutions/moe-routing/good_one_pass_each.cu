// A token's best two are found in one pass, and each block of the grouping takes 1,024 picks.

const int MOST_EXPERTS = 64, LANES = 8, THREADS = 256, EACH = 4;

struct Pick {
    float score = -INFINITY;
    int expert = MOST_EXPERTS;
};

__device__ bool beats(Pick a, Pick b) {
    return (a.score > b.score) | ((a.score == b.score) & (a.expert < b.expert));
}

__device__ void offer(Pick& first, Pick& second, Pick pick) {
    second = beats(pick, first) ? first : beats(pick, second) ? pick : second;
    first = beats(pick, first) ? pick : first;
}

__device__ Pick fetch(Pick own, int distance) {
    return {__shfl_xor_sync(~0u, own.score, distance), __shfl_xor_sync(~0u, own.expert, distance)};
}

__global__ void best_two(const float* scores, int* picks, float* gates, int tokens, int experts) {
    int token = min((int)(blockIdx.x * blockDim.y + threadIdx.y), tokens - 1), lane = threadIdx.x;
    Pick first, second;
    for (int e = lane; e < experts; e += LANES) offer(first, second, {scores[token * experts + e], e});
    for (int distance = 1; distance < LANES; distance *= 2) {
        Pick a = fetch(first, distance), b = fetch(second, distance);
        offer(first, second, a);
        offer(first, second, b);
    }
    float weight = expf(second.score - first.score);
    if (lane < 2) {
        picks[2 * token + lane] = lane ? second.expert : first.expert;
        gates[2 * token + lane] = (lane ? weight : 1) / (1 + weight);
    }
}

void choose(const float* scores, int* picks, float* gates, int tokens, int experts) {
    int each = THREADS / LANES;
    best_two<<<(tokens + each - 1) / each, dim3(LANES, each)>>>(scores, picks, gates, tokens, experts);
}

// Adds the block's picks to the counters. With `lists`, it also fills the places that this reserves.
__global__ void reserve(const int* picks, int* counters, int* lists, int n, int experts) {
    __shared__ int own[MOST_EXPERTS];
    int t = threadIdx.x, first = blockIdx.x * THREADS * EACH + t, expert[EACH], rank[EACH];
    if (t < experts) own[t] = 0;
    __syncthreads();
    for (int j = 0, i = first; j < EACH; j++, i += THREADS)
        if (i < n) rank[j] = atomicAdd(&own[expert[j] = picks[i]], 1);
    __syncthreads();
    if (t < experts) own[t] = atomicAdd(&counters[t], own[t]);
    __syncthreads();
    for (int j = 0, i = first; j < EACH; j++, i += THREADS)
        if (lists && i < n) lists[own[expert[j]] + rank[j]] = i / 2;
}

__global__ void scan(int* counters, int* starts) {
    int before = 0;
    for (int lower = 0; lower < threadIdx.x; lower++) before += counters[lower];
    __syncthreads();
    starts[threadIdx.x] = counters[threadIdx.x] = before;
}

void group(const int* picks, int* starts, int* lists, int tokens, int experts) {
    int n = 2 * tokens, blocks = (n + THREADS * EACH - 1) / (THREADS * EACH), *counters;
    cudaMalloc(&counters, (experts + 1) * sizeof(int));
    cudaMemset(counters, 0, (experts + 1) * sizeof(int));
    reserve<<<blocks, THREADS>>>(picks, counters, nullptr, n, experts);
    scan<<<1, experts + 1>>>(counters, starts);
    reserve<<<blocks, THREADS>>>(picks, counters, lists, n, experts);
    cudaFree(counters);
}
