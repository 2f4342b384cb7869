// Goes through global memory once for each doubling of the step.
// Expected: slow
#include <utility>

constexpr int THREADS = 256;

int blocks_for(int n) { return (n + THREADS - 1) / THREADS; }

__global__ void shift(const int* x, int* out, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) out[i] = i > 0 ? x[i - 1] : 0;
}

__global__ void add_earlier(const int* from, int* to, int step, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) to[i] = from[i] + (i >= step ? from[i - step] : 0);
}

void exclusive_scan(const int* x, int* out, int n) {
    int* spare;
    cudaMalloc(&spare, 2 * n * sizeof(int));
    int *from = spare, *to = spare + n;
    shift<<<blocks_for(n), THREADS>>>(x, from, n);
    for (int step = 1; step < n; step *= 2) {
        add_earlier<<<blocks_for(n), THREADS>>>(from, to, step, n);
        std::swap(from, to);
    }
    cudaMemcpy(out, from, n * sizeof(int), cudaMemcpyDeviceToDevice);
    cudaFree(spare);
}

__device__ bool repeats(const int* x, int i, int n) { return i + 1 < n && x[i] == x[i + 1]; }

__global__ void flag(const int* x, int* flags, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n) flags[i] = repeats(x, i, n);
}

__global__ void scatter(const int* x, const int* sums, int* places, int* count, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (repeats(x, i, n)) places[sums[i]] = i;
    if (i == n - 1) *count = sums[i];
}

void find_repeats(const int* x, int* places, int* count, int n) {
    int* sums;
    cudaMalloc(&sums, n * sizeof(int));
    flag<<<blocks_for(n), THREADS>>>(x, sums, n);
    exclusive_scan(sums, sums, n);
    scatter<<<blocks_for(n), THREADS>>>(x, sums, places, count, n);
    cudaFree(sums);
}
