// Three stages of asynchronous copies, with one barrier in each round and zeros past the end.
//
// Expected: clean
#include <cassert>
#include <cstdio>
#include <cuda_pipeline.h>

constexpr int THREADS = 64, TILE = 4 * THREADS, STAGES = 3, N = 7 * TILE + 10;

__global__ void sum(const int* in, int* total) {
    __shared__ alignas(16) int tiles[STAGES][TILE];
    int t = threadIdx.x, own = 0;
    auto fetch = [&](int tile) {
        int first = tile * TILE + 4 * t, bytes = 4 * max(min(N - first, 4), 0);
        const int* source = in + (bytes ? first : 0);
        __pipeline_memcpy_async(&tiles[tile % STAGES][4 * t], source, 16, 16 - bytes);
        __pipeline_commit();
    };
    for (int tile = 0; tile < STAGES - 1; tile++) fetch(tile);
    for (int tile = 0; tile * TILE < N; tile++) {
        __pipeline_wait_prior(STAGES - 2);
        __syncthreads();
        fetch(tile + STAGES - 1);
        for (int i = t; i < TILE; i += THREADS) own += tiles[tile % STAGES][i];
    }
    atomicAdd(total, own);
}

int main() {
    int *in, *total;
    cudaMallocManaged(&in, N * sizeof(int));
    cudaMallocManaged(&total, sizeof(int));
    for (int i = 0; i < N; i++) in[i] = 2 * i;
    *total = 0;
    sum<<<3, THREADS>>>(in, total);
    cudaDeviceSynchronize();
    assert(*total == 3 * N * (N - 1));
    puts("ok");
}
