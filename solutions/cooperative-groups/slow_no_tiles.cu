// Every thread does an atomic of its own.
// Expected: slow

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

const int THREADS = 256;

__global__ void normalise(const float* x, float* energy, float* out, int n) {
    cg::grid_group grid = cg::this_grid();
    int first = grid.thread_rank(), step = grid.size();

    float sum = 0;
    for (int i = first; i < n; i += step) sum += x[i] * x[i];
    atomicAdd(energy, sum);

    grid.sync();
    float scale = rsqrtf(*energy);
    for (int i = first; i < n; i += step) out[i] = x[i] * scale;
}

void solve(const float* x, float* energy, float* out, int n) {
    int sms, blocks_per_sm;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, normalise, THREADS, 0);
    int blocks = min(sms * blocks_per_sm, (n + THREADS - 1) / THREADS);
    void* arguments[] = {&x, &energy, &out, &n};
    cudaLaunchCooperativeKernel((void*)normalise, blocks, THREADS, arguments);
}
