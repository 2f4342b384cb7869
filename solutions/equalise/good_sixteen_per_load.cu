// Pixels move sixteen at a time. Each warp counts in bins of its own, and the look-up reads the
// table from shared memory.

const int GRAYS = 256, WARPS = GRAYS / 32, WIDE = 16;

struct alignas(WIDE) Pixels { unsigned char at[WIDE]; };

__global__ void histogram(const unsigned char* image, int* counts, int n) {
    __shared__ int bins[WARPS][GRAYS];
    int t = threadIdx.x, first = blockIdx.x * GRAYS + t, total = 0;
    for (int w = 0; w < WARPS; w++) bins[w][t] = 0;
    __syncthreads();
    for (int i = first; i < n / WIDE; i += gridDim.x * GRAYS) {
        Pixels pixels = ((const Pixels*)image)[i];
        for (int j = 0; j < WIDE; j++) atomicAdd(&bins[t / 32][pixels.at[j]], 1);
    }
    if (first < n % WIDE) atomicAdd(&bins[0][image[n - 1 - first]], 1);
    __syncthreads();
    for (int w = 0; w < WARPS; w++) total += bins[w][t];
    if (total) atomicAdd(&counts[t], total);
}

__global__ void scan(const int* counts, unsigned char* table) {
    __shared__ int totals[WARPS];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, up_to = counts[threadIdx.x], total = 0;
    for (int offset = 1; offset < 32; offset *= 2) {
        int below = __shfl_up_sync(0xffffffff, up_to, offset);
        if (lane >= offset) up_to += below;
    }
    if (lane == 31) totals[warp] = up_to;
    __syncthreads();
    for (int w = 0; w < WARPS; w++) {
        if (w < warp) up_to += totals[w];
        total += totals[w];
    }
    table[threadIdx.x] = 255LL * up_to / total;
}

__global__ void look_up(const unsigned char* image, const unsigned char* table, unsigned char* out,
                        int n) {
    __shared__ unsigned char near[GRAYS];
    near[threadIdx.x] = table[threadIdx.x];
    __syncthreads();
    int i = blockIdx.x * GRAYS + threadIdx.x;
    if (i < n / WIDE) {
        Pixels pixels = ((const Pixels*)image)[i];
        for (int j = 0; j < WIDE; j++) pixels.at[j] = near[pixels.at[j]];
        ((Pixels*)out)[i] = pixels;
    }
    if (i < n % WIDE) out[n - 1 - i] = near[image[n - 1 - i]];
}

int blocks_for(int n) { return (n - 1) / (WIDE * GRAYS) + 1; }

void count(const unsigned char* image, int* counts, int n) {
    histogram<<<min(blocks_for(n), 128), GRAYS>>>(image, counts, n);
}

void make_table(const int* counts, unsigned char* table) { scan<<<1, GRAYS>>>(counts, table); }

void remap(const unsigned char* image, const unsigned char* table, unsigned char* out, int n) {
    look_up<<<blocks_for(n), GRAYS>>>(image, table, out, n);
}
