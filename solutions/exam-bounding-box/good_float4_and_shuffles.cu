// Three 16-byte loads bring four whole points, and shuffles pool the boxes with a single barrier.
// One block then boxes the corners of the blocks' boxes.

const int AXES = 3, THREADS = 256, WARPS = THREADS / 32, MAX_BLOCKS = 256;

__global__ void box_blocks(const float* points, float* corners, int n) {
    __shared__ float lows[WARPS][AXES], highs[WARPS][AXES];
    int t = threadIdx.x, first = blockIdx.x * THREADS + t;
    float low[AXES] = {INFINITY, INFINITY, INFINITY};
    float high[AXES] = {-INFINITY, -INFINITY, -INFINITY};
    auto include = [&](float x, float y, float z) {
        low[0] = fminf(low[0], x), low[1] = fminf(low[1], y), low[2] = fminf(low[2], z);
        high[0] = fmaxf(high[0], x), high[1] = fmaxf(high[1], y), high[2] = fmaxf(high[2], z);
    };
    for (int i = first; i < n / 4; i += gridDim.x * THREADS) {
        const float4* four = (const float4*)points + AXES * i;
        float4 a = four[0], b = four[1], c = four[2];
        include(a.x, a.y, a.z);
        include(a.w, b.x, b.y);
        include(b.z, b.w, c.x);
        include(c.y, c.z, c.w);
    }
    if (first < n % 4) {
        const float* point = points + AXES * (n - 1 - first);
        include(point[0], point[1], point[2]);
    }

    for (int axis = 0; axis < AXES; axis++) {
        for (int distance = 16; distance > 0; distance /= 2) {
            low[axis] = fminf(low[axis], __shfl_xor_sync(0xffffffff, low[axis], distance));
            high[axis] = fmaxf(high[axis], __shfl_xor_sync(0xffffffff, high[axis], distance));
        }
        if (t % 32 == 0) lows[t / 32][axis] = low[axis], highs[t / 32][axis] = high[axis];
    }
    __syncthreads();
    if (t >= AXES) return;
    float least = INFINITY, most = -INFINITY;
    for (int w = 0; w < WARPS; w++) {
        least = fminf(least, lows[w][t]);
        most = fmaxf(most, highs[w][t]);
    }
    corners[2 * blockIdx.x * AXES + t] = least;
    corners[(2 * blockIdx.x + 1) * AXES + t] = most;
}

void solve(const float* points, float* box, int n) {
    int blocks = min(max(n / (4 * THREADS), 1), MAX_BLOCKS);
    float* corners;
    cudaMalloc(&corners, 2 * blocks * AXES * sizeof(float));
    box_blocks<<<blocks, THREADS>>>(points, corners, n);
    box_blocks<<<1, THREADS>>>(corners, box, 2 * blocks);
    cudaFree(corners);
}
