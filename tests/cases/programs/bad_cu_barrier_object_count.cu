// A cuda::barrier that expects the whole block, though the threads past the end have left.
//
// Expected: hang
// Says: an arrival that never comes.*arrive_and_drop
#include <cuda/barrier>

__global__ void reverse(int* x, int n) {
    __shared__ cuda::barrier<cuda::thread_scope_block> gate;
    __shared__ int tile[64];
    int t = threadIdx.x;
    if (t == 0) init(&gate, blockDim.x);
    __syncthreads();
    if (t >= n) return;
    tile[t] = x[t];
    gate.arrive_and_wait();  // <- here
    x[t] = tile[n - 1 - t];
}

int main() {
    int* x;
    cudaMalloc(&x, 50 * sizeof(int));
    cudaMemset(x, 0, 50 * sizeof(int));
    reverse<<<1, 64>>>(x, 50);
    cudaDeviceSynchronize();
}
