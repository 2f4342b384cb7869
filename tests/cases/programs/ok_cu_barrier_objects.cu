// Barriers in shared memory: phases in a loop, a split arrival, early leavers, and a pipeline.
//
// Expected: clean
#include <cooperative_groups.h>
#include <cuda_awbarrier_primitives.h>

#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;
const int N = 96, ROUNDS = 5;

__global__ void rotate(int* out) {
    __shared__ Barrier gate;
    __shared__ int ring[N];
    int t = threadIdx.x, value = t;
    if (t == 0) init(&gate, N);
    __syncthreads();
    for (int round = 0; round < ROUNDS; round++) {
        ring[t] = value;
        gate.arrive_and_wait();
        value = ring[(t + 1) % N];
        auto token = gate.arrive();
        out[t] = value;
        gate.wait(std::move(token));
    }
}

__global__ void leave_early(int* out) {
    __shared__ __mbarrier_t gate;
    __shared__ int ring[N];
    int t = threadIdx.x;
    if (t == 0) __mbarrier_init(&gate, N);
    __syncthreads();
    ring[t] = t;
    if (t % 2) {
        __mbarrier_arrive_and_drop(&gate);
        return;
    }
    for (int round = 0; round < 2; round++) {
        __mbarrier_token_t token = __mbarrier_arrive(&gate);
        while (!__mbarrier_test_wait(&gate, token)) {}
        ring[N - 1 - t] += ring[t];
    }
    out[t] = ring[N - 1 - t];
}

// The first warp fills two buffers in turn, and the second empties them.
__global__ void hand_over(int* out) {
    __shared__ Barrier empty[2], full[2];
    __shared__ int buffers[2][32];
    int t = threadIdx.x, total = 0;
    if (t < 2) init(&empty[t], 64), init(&full[t], 64);
    __syncthreads();
    if (t >= 32) (void)empty[0].arrive(), (void)empty[1].arrive();
    for (int round = 0; round < ROUNDS; round++) {
        int turn = round % 2;
        if (t < 32) {
            empty[turn].arrive_and_wait();
            buffers[turn][t] = round * t;
            (void)full[turn].arrive();
        } else {
            full[turn].arrive_and_wait();
            total += buffers[turn][63 - t];
            (void)empty[turn].arrive();
        }
    }
    if (t >= 32) out[63 - t] = total;
}

// The last thread to arrive adds up what all have written.
__global__ void sum_on_completion(int* out) {
    __shared__ int values[N], total;
    auto add_up = [] {
        total = 0;
        for (int value : values) total += value;
    };
    using Summing = cuda::barrier<cuda::thread_scope_block, decltype(add_up)>;
    __shared__ std::aligned_storage_t<sizeof(Summing), alignof(Summing)> room;
    if (threadIdx.x == 0) new (&room) Summing(N, add_up);
    __syncthreads();
    values[threadIdx.x] = 2;
    reinterpret_cast<Summing&>(room).arrive_and_wait();
    out[threadIdx.x] = total;
}

__global__ void copy_with_barrier(const int* in, int* out) {
    __shared__ Barrier gate;
    __shared__ alignas(16) int tile[N];
    auto block = cg::this_thread_block();
    if (block.thread_rank() == 0) init(&gate, block.size());
    block.sync();
    cuda::memcpy_async(block, tile, in, cuda::aligned_size_t<16>(sizeof tile), gate);
    gate.arrive_and_wait();
    out[threadIdx.x] = tile[N - 1 - threadIdx.x];
}

__global__ void two_stages(const int* in, int* out) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ int tiles[2][N];
    auto block = cg::this_thread_block();
    auto pipeline = cuda::make_pipeline(block, &state);
    int total = 0;
    for (int round = 0, fetched = 0; round < ROUNDS; round++) {
        for (; fetched < min(round + 2, ROUNDS); fetched++) {
            pipeline.producer_acquire();
            cuda::memcpy_async(block, tiles[fetched % 2], in + fetched * N, sizeof tiles[0], pipeline);
            pipeline.producer_commit();
        }
        pipeline.consumer_wait();
        total += tiles[round % 2][N - 1 - threadIdx.x];
        pipeline.consumer_release();
    }
    out[threadIdx.x] = total;
}

int main() {
    int *in, *out;
    cudaMallocManaged(&in, ROUNDS * N * sizeof(int));
    cudaMallocManaged(&out, N * sizeof(int));
    for (int i = 0; i < ROUNDS * N; i++) in[i] = i;
    auto expect = [&](int count, int step, auto wanted) {
        cudaDeviceSynchronize();
        for (int t = 0; t < count; t += step) assert(out[t] == wanted(t));
    };
    rotate<<<1, N>>>(out);
    expect(N, 1, [](int t) { return (t + ROUNDS) % N; });
    leave_early<<<1, N>>>(out);
    expect(N, 2, [](int t) { return N - 1 + t; });
    hand_over<<<1, 64>>>(out);
    expect(32, 1, [](int t) { return 10 * t; });
    sum_on_completion<<<1, N>>>(out);
    expect(N, 1, [](int) { return 2 * N; });
    copy_with_barrier<<<1, N>>>(in, out);
    expect(N, 1, [](int t) { return N - 1 - t; });
    two_stages<<<1, N>>>(in, out);
    expect(N, 1, [](int t) { return 10 * N + ROUNDS * (N - 1 - t); });
    puts("ok");
}
