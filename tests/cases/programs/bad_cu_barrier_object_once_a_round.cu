// A cuda::barrier between each round's write and read, but none before the next round's write.
//
// Expected: race
// Says: after line 16, so that all read before the next round writes
#include <cuda/barrier>

__global__ void rotate(int* x, int rounds) {
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    __shared__ int ring[64];
    int t = threadIdx.x, value = t;
    if (t == 0) init(&gate, 64);
    __syncthreads();
    for (int round = 0; round < rounds; round++) {
        ring[t] = value;  // <- here
        gate.arrive_and_wait();
        value = ring[(t + 32) % 64] + 1;  // <- here
    }
    x[t] = value;
}

int main() {
    int* x;
    cudaMalloc(&x, 64 * sizeof(int));
    rotate<<<1, 64>>>(x, 3);
    cudaDeviceSynchronize();
}
