// The end of a kernel stands in for the grid's barrier.
// Expected: slow

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

const int THREADS = 256;

__global__ void add_squares(const float* x, float* energy, int n) {
    cg::grid_group grid = cg::this_grid();
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    int first = grid.thread_rank(), step = grid.size();

    float sum = 0;
    for (int i = first; i < n; i += step) sum += x[i] * x[i];
    sum = cg::reduce(tile, sum, cg::plus<float>());
    if (tile.thread_rank() == 0) atomicAdd(energy, sum);
}

__global__ void normalise(const float* x, const float* energy, float* out, int n) {
    int first = blockIdx.x * blockDim.x + threadIdx.x, step = gridDim.x * blockDim.x;
    float scale = rsqrtf(*energy);
    for (int i = first; i < n; i += step) out[i] = x[i] * scale;
}

void solve(const float* x, float* energy, float* out, int n) {
    int sms, blocks_per_sm;
    cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0);
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, normalise, THREADS, 0);
    int blocks = min(sms * blocks_per_sm, (n + THREADS - 1) / THREADS);
    add_squares<<<blocks, THREADS>>>(x, energy, n);
    normalise<<<blocks, THREADS>>>(x, energy, out, n);
}
