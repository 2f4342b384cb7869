// Cooperative groups: tiles of several warps, partitions, scans and copies; and cuda::atomic.
//
// Expected: clean
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>

namespace cg = cooperative_groups;
const int N = 256;

template <int SIZE>
__global__ void tiles() {
    __shared__ int ring[N];
    auto tile = cg::tiled_partition<SIZE>(cg::this_thread_block());
    int t = threadIdx.x, rank = tile.thread_rank(), first = t - rank;
    for (int round = 0; round < 2; round++) {
        assert(cg::reduce(tile, rank, cg::plus<int>()) == SIZE * (SIZE - 1) / 2);
        assert(cg::reduce(tile, float(t), cg::less<float>()) == first);
        assert(cg::inclusive_scan(tile, 2) == 2 * rank + 2);
        assert(cg::exclusive_scan(tile, 1.0) == rank);
        assert(tile.shfl(t, 3) == first + 3);
        assert(tile.any(rank == SIZE - 1) && !tile.all(rank));
        ring[t] = t + round;
        tile.sync();
        assert(ring[first + SIZE - 1 - rank] == first + SIZE - 1 - rank + round);
        tile.sync();
    }
}

__global__ void partitions(int* counter) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int lane = warp.thread_rank();
    auto thirds = cg::labeled_partition(warp, lane % 3);
    assert(thirds.thread_rank() == lane / 3);
    assert(cg::reduce(thirds, 1.0f, cg::plus<float>()) == thirds.size());
    auto halves = cg::binary_partition(warp, lane < 5);
    assert(cg::reduce(halves, lane, cg::greater<int>()) == (lane < 5 ? 4 : 31));
    auto eights = cg::tiled_partition(cg::this_thread_block(), 8);
    eights.sync();
    assert(eights.thread_rank() == lane % 8);
    if (lane % 5 == 1) {
        auto active = cg::coalesced_threads();
        assert(cg::exclusive_scan(active, 1) == active.thread_rank());
        int start = 0;
        if (active.thread_rank() == 0) start = atomicAdd(counter, active.size());
        assert(active.shfl(start, 0) + active.thread_rank() < 7 * N / 32);
        assert(active.shfl_down(lane, 1) >= lane);
    }
}

__global__ void copies(const int* in, int count) {
    __shared__ int tile[N];
    auto block = cg::this_thread_block();
    cg::memcpy_async(block, tile, in, count * sizeof(int));
    cg::wait(block);
    assert(tile[(N - threadIdx.x) % count] == (N - threadIdx.x) % count);
}

// One lock for the grid, and a flag that hands a value from the last block to the first.
__global__ void atomics(int* words, float* total) {
    cuda::atomic_ref<int, cuda::thread_scope_device> lock(words[0]), flag(words[1]);
    cuda::atomic_ref<float, cuda::thread_scope_device>(*total).fetch_add(0.5f, cuda::memory_order_relaxed);
    if (threadIdx.x) return;
    while (lock.exchange(1, cuda::memory_order_acquire)) {}
    words[2] += 1;
    lock.store(0, cuda::memory_order_release);
    if (blockIdx.x == gridDim.x - 1) {
        words[3] = 42;
        flag.store(1);
    } else if (blockIdx.x == 0) {
        flag.wait(0);
        assert(words[3] == 42);
    }
}

int main() {
    int* words;
    float* total;
    cudaMallocManaged(&words, N * sizeof(int));
    cudaMallocManaged(&total, sizeof(float));
    for (int i = 0; i < N; i++) words[i] = i;
    *total = 0;
    tiles<8><<<2, N>>>();
    tiles<64><<<2, N>>>();
    tiles<128><<<2, N>>>();
    copies<<<1, N>>>(words, 201);
    partitions<<<1, N>>>(words);
    cudaMemset(words, 0, 4 * sizeof(int));
    atomics<<<4, 64>>>(words, total);
    cudaDeviceSynchronize();
    assert(words[2] == 4 && *total == 128);
    puts("ok");
}
