// Each block boxes its share of the points. One block then boxes the corners of those boxes.

const int AXES = 3, THREADS = 256, MAX_BLOCKS = 256;

__global__ void box_blocks(const float* points, float* corners, int n) {
    __shared__ float lows[AXES][THREADS], highs[AXES][THREADS];
    int t = threadIdx.x;

    float low[AXES] = {INFINITY, INFINITY, INFINITY};
    float high[AXES] = {-INFINITY, -INFINITY, -INFINITY};
    for (int i = blockIdx.x * THREADS + t; i < n; i += gridDim.x * THREADS)
        for (int axis = 0; axis < AXES; axis++) {
            float value = points[i * AXES + axis];
            low[axis] = fminf(low[axis], value);
            high[axis] = fmaxf(high[axis], value);
        }
    for (int axis = 0; axis < AXES; axis++) {
        lows[axis][t] = low[axis];
        highs[axis][t] = high[axis];
    }
    __syncthreads();

    for (int stride = THREADS / 2; stride > 0; stride /= 2) {
        if (t < stride)
            for (int axis = 0; axis < AXES; axis++) {
                lows[axis][t] = fminf(lows[axis][t], lows[axis][t + stride]);
                highs[axis][t] = fmaxf(highs[axis][t], highs[axis][t + stride]);
            }
        __syncthreads();
    }
    if (t < AXES) {
        corners[2 * blockIdx.x * AXES + t] = lows[t][0];
        corners[(2 * blockIdx.x + 1) * AXES + t] = highs[t][0];
    }
}

void solve(const float* points, float* box, int n) {
    int blocks = min((n + THREADS - 1) / THREADS, MAX_BLOCKS);
    float* corners;
    cudaMalloc(&corners, 2 * blocks * AXES * sizeof(float));
    box_blocks<<<blocks, THREADS>>>(points, corners, n);
    box_blocks<<<1, THREADS>>>(corners, box, 2 * blocks);
    cudaFree(corners);
}
