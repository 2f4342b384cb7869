// Each runs as one block of 64 threads, on an array of 64 ints. All but the first have one fault.
extern "C" {

__global__ void no_fault(int* data) {
    __shared__ int tile[64];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void global_overrun(int* data) {
    data[threadIdx.x + 1] = 1;
}

__global__ void misaligned_store(int* data) {
    if (threadIdx.x == 0) *(int*)((char*)data + 1 + data[0]) = 1;
}

__global__ void missing_barrier(int* data) {
    __shared__ int tile[64];
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void lane_outside_its_mask(int* data) {
    if (threadIdx.x <= 16) __syncwarp(0xffff);
    data[threadIdx.x] = 1;
}

}
