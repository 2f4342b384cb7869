// A tile of two warps synchronises, and its threads then read what another tile wrote.
//
// Expected: race
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void reverse(int* x) {
    __shared__ int values[128];
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    values[threadIdx.x] = threadIdx.x;  // <- here
    tile.sync();
    x[threadIdx.x] = values[127 - threadIdx.x];  // <- here
}

int main() {
    int* x;
    cudaMalloc(&x, 128 * sizeof(int));
    reverse<<<1, 128>>>(x);
    cudaDeviceSynchronize();
}
