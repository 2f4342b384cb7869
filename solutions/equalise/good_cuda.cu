// The scan goes by shuffles, and the look-up takes four pixels at a time.

const int GRAYS = 256;

__global__ void histogram(const unsigned char* image, int* counts, int n) {
    __shared__ int bins[GRAYS];
    bins[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * GRAYS + threadIdx.x; i < n; i += gridDim.x * GRAYS)
        atomicAdd(&bins[image[i]], 1);
    __syncthreads();
    if (bins[threadIdx.x]) atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

__global__ void scan(const int* counts, unsigned char* table) {
    __shared__ int totals[GRAYS / 32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32, up_to = counts[threadIdx.x], total = 0;
    for (int offset = 1; offset < 32; offset *= 2) {
        int below = __shfl_up_sync(0xFFFFFFFF, up_to, offset);
        if (lane >= offset) up_to += below;
    }
    if (lane == 31) totals[warp] = up_to;
    __syncthreads();
    for (int w = 0; w < GRAYS / 32; w++) {
        if (w < warp) up_to += totals[w];
        total += totals[w];
    }
    table[threadIdx.x] = 255LL * up_to / total;
}

__global__ void look_up(const unsigned char* image, const unsigned char* table, unsigned char* out,
                        int n) {
    int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (i + 4 <= n) {
        uchar4 four = *reinterpret_cast<const uchar4*>(image + i);
        *reinterpret_cast<uchar4*>(out + i) =
            make_uchar4(table[four.x], table[four.y], table[four.z], table[four.w]);
    } else {
        for (; i < n; i++) out[i] = table[image[i]];
    }
}

void count(const unsigned char* image, int* counts, int n) {
    histogram<<<128, GRAYS>>>(image, counts, n);
}

void make_table(const int* counts, unsigned char* table) { scan<<<1, GRAYS>>>(counts, table); }

void remap(const unsigned char* image, const unsigned char* table, unsigned char* out, int n) {
    look_up<<<(n + 1023) / 1024, 256>>>(image, table, out, n);
}
