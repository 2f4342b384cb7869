// Provokes errors on purpose, and gets CUDA's own codes and words for them. Expected: clean
#include <cassert>
#include <cstring>
#include <thread>

__global__ void nothing() {}

int main() {
    nothing<<<1, 2048>>>();
    assert(cudaPeekAtLastError() == cudaErrorInvalidConfiguration);
    std::thread([] { assert(cudaGetLastError() == cudaSuccess); }).join();
    assert(cudaDeviceSynchronize() == cudaSuccess);
    cudaError_t error = cudaGetLastError();
    assert(!strcmp(cudaGetErrorString(error), "invalid configuration argument"));
    assert(!strcmp(cudaGetErrorName(error), "cudaErrorInvalidConfiguration"));
    assert(cudaGetLastError() == cudaSuccess);

    void* huge;
    assert(cudaMalloc(&huge, size_t(1) << 50) == cudaErrorMemoryAllocation);
    assert(cudaSetDevice(-1) == cudaErrorInvalidDevice);
    int on_stack = 0;
    assert(cudaFree(&on_stack) == cudaErrorInvalidValue);
    assert(cudaMemcpyToSymbol("name", &on_stack, 4) == cudaErrorInvalidSymbol);
    assert(cudaLaunchCooperativeKernel((void*)nothing, 100000, 256, nullptr) ==
           cudaErrorCooperativeLaunchTooLarge);
    assert(cudaFree(nullptr) == cudaSuccess);
    puts("ok");
}
