// A single block needs no barrier across the grid, and leaves all but one SM idle.
// Expected: slow

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

const int THREADS = 256;

__global__ void normalise(const float* x, float* energy, float* out, int n) {
    cg::grid_group grid = cg::this_grid();
    auto tile = cg::tiled_partition<32>(cg::this_thread_block());
    int first = grid.thread_rank(), step = grid.size();

    float sum = 0;
    for (int i = first; i < n; i += step) sum += x[i] * x[i];
    sum = cg::reduce(tile, sum, cg::plus<float>());
    if (tile.thread_rank() == 0) atomicAdd(energy, sum);

    __syncthreads();
    float scale = rsqrtf(*energy);
    for (int i = first; i < n; i += step) out[i] = x[i] * scale;
}

void solve(const float* x, float* energy, float* out, int n) {
    normalise<<<1, THREADS>>>(x, energy, out, n);
}
