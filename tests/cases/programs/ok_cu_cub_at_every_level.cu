// CUB's warp and block primitives in a kernel, and its device-wide algorithms.
//
// Expected: clean
#include <algorithm>
#include <cub/cub.cuh>
#include <numeric>
#include <vector>

const int THREADS = 128, EACH = 3, TILE = THREADS * EACH, N = 9001;

__global__ void in_warps() {
    using Sum = cub::WarpReduce<float>;
    using Scan = cub::WarpScan<int, 12>;  // Not a power of two, so it goes through shared memory.
    using Segments = cub::WarpReduce<int, 16>;
    __shared__ Sum::TempStorage sums[THREADS / 32];
    __shared__ Scan::TempStorage scans[THREADS / 32];
    __shared__ Segments::TempStorage segments[THREADS / 16];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32, before;
    float total = Sum(sums[warp]).Sum(lane, 20);
    assert(lane || total == 190);
    if (lane < 12) {
        Scan(scans[warp]).ExclusiveSum(2, before);
        assert(before == 2 * lane);
    }
    int length = Segments(segments[threadIdx.x / 16]).HeadSegmentedSum(1, lane % 4 == 0);
    assert(lane % 4 || length == 4);
}

__global__ void in_a_block(const int* in, int* out, int valid) {
    using Load = cub::BlockLoad<int, THREADS, EACH, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store = cub::BlockStore<int, THREADS, EACH, cub::BLOCK_STORE_TRANSPOSE>;
    using Sort = cub::BlockRadixSort<int, THREADS, EACH>;
    using Scan = cub::BlockScan<int, THREADS>;
    using Sum = cub::BlockReduce<int, THREADS>;
    using Raking = cub::BlockReduce<int, THREADS, cub::BLOCK_REDUCE_RAKING>;
    __shared__ union {
        Load::TempStorage load;
        Store::TempStorage store;
        Sort::TempStorage sort;
        Scan::TempStorage scan;
        Sum::TempStorage sum;
        Raking::TempStorage raking;
    } scratch;
    int items[EACH], t = threadIdx.x;
    Load(scratch.load).Load(in, items, valid, INT_MAX);
    __syncthreads();
    Sort(scratch.sort).Sort(items);
    __syncthreads();
    Store(scratch.store).Store(out, items, valid);
    __syncthreads();
    int before, all;
    Scan(scratch.scan).ExclusiveSum(2, before, all);
    assert(before == 2 * t && all == 2 * THREADS);
    __syncthreads();
    int total = Sum(scratch.sum).Sum(t, 100);
    __syncthreads();
    int most = Raking(scratch.raking).Reduce(t, cub::Max(), 70);
    assert(t || (total == 4950 && most == 69));
}

template <class Algorithm>
void with_scratch(Algorithm algorithm) {
    void* scratch = nullptr;
    size_t bytes = 0;
    assert(algorithm(scratch, bytes) == cudaSuccess);
    cudaMalloc(&scratch, bytes);
    assert(algorithm(scratch, bytes) == cudaSuccess);
    cudaFree(scratch);
}
#define RUN(name, ...) with_scratch([&](void* at, size_t& bytes) { return name(at, bytes, __VA_ARGS__); })

std::vector<int> fetched(const int* from, int n) {
    std::vector<int> values(n);
    cudaMemcpy(values.data(), from, n * sizeof(int), cudaMemcpyDeviceToHost);
    return values;
}

int main() {
    std::vector<int> x(N);
    for (int i = 0; i < N; i++) x[i] = i * 7919 % 1000;
    int *in, *out, *count;
    cudaMalloc(&in, N * sizeof(int));
    cudaMalloc(&out, N * sizeof(int));
    cudaMalloc(&count, sizeof(int));
    cudaMemcpy(in, x.data(), N * sizeof(int), cudaMemcpyHostToDevice);

    in_warps<<<1, THREADS>>>();
    in_a_block<<<1, THREADS>>>(in, out, TILE - 10);
    std::vector<int> wanted(x.begin(), x.begin() + TILE - 10);
    std::sort(wanted.begin(), wanted.end());
    assert(fetched(out, TILE - 10) == wanted);

    RUN(cub::DeviceReduce::Sum, in, count, N);
    assert(fetched(count, 1)[0] == std::accumulate(x.begin(), x.end(), 0));

    RUN(cub::DeviceScan::InclusiveSum, in, out, N);
    std::partial_sum(x.begin(), x.end(), (wanted = x).begin());
    assert(fetched(out, N) == wanted);

    RUN(cub::DeviceSelect::If, in, out, count, N, [] __host__ __device__(int v) { return v < 100; });
    wanted.clear();
    std::copy_if(x.begin(), x.end(), std::back_inserter(wanted), [](int v) { return v < 100; });
    assert(fetched(out, fetched(count, 1)[0]) == wanted);

    RUN(cub::DeviceHistogram::HistogramEven, in, out, 11, 0, 1000, N);
    assert(fetched(out, 1)[0] == wanted.size());

    RUN(cub::DeviceRadixSort::SortKeys, in, out, N);
    std::sort(x.begin(), x.end());
    assert(fetched(out, N) == x);
    puts("ok");
}
