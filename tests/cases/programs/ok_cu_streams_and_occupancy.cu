// Streams, events, callbacks and occupancy, with habits from Visual Studio and from GCC.
// Expected: clean
#include <nvToolsExt.h>
#include <sm_20_atomic_functions.h>

#include <cassert>
#include <chrono>

using namespace std;

template <int Step>
static __global__ void advance(int* x) {
    extern __shared__ int spare[];
    switch (spare[threadIdx.x] = threadIdx.x % 8) {
        case 0: x[threadIdx.x] += Step; break;
        case 1: x[threadIdx.x] *= 3; break;
        case 2: x[threadIdx.x] ^= 5; break;
        case 3: x[threadIdx.x] /= 2; break;
        case 4: x[threadIdx.x] <<= 2; break;
    }
}

int main() {
    nvtxRangePushA("main");
    chrono::system_clock::time_point began = chrono::high_resolution_clock::now();
    const int n = 64, large = 64 << 10;
    int *host, *device, blocks, threads, called = 0;
    cudaMallocHost(&host, 2 * n * sizeof(int));
    cudaMalloc(&device, 2 * n * sizeof(int));
    cudaStream_t streams[2];
    cudaEvent_t start, first_done, stop;
    for (cudaEvent_t* event : {&start, &first_done, &stop}) cudaEventCreate(event);
    cudaFuncSetAttribute(advance<7>, cudaFuncAttributeMaxDynamicSharedMemorySize, large);
    cudaEventRecord(start);
    for (int half = 0; half < 2; half++) {
        cudaStreamCreateWithFlags(&streams[half], cudaStreamNonBlocking);
        cudaMemsetAsync(device + half * n, 0, n * sizeof(int), streams[half]);
        advance<7> << <1, n, large, streams[half] >> > (device + half * n);
        cudaMemcpyAsync(host + half * n, device + half * n, n * sizeof(int), cudaMemcpyDefault,
                        streams[half]);
    }
    cudaEventRecord(first_done, streams[0]);
    while (cudaEventQuery(first_done) == cudaErrorNotReady) continue;
    assert(host[0] == 7);  // The other half is still on its way.
    cudaLaunchHostFunc(streams[1], [](void* flag) { ++*static_cast<int*>(flag); }, &called);
    cudaEventRecord(stop, streams[1]);
    cudaDeviceSynchronize();
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, stop);
    assert(called == 1 && host[n + 2] == 5 && milliseconds > 0);

    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, advance<7>);
    assert(card.deviceOverlap && threads == min(1024, card.maxThreadsPerBlock));
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, advance<7>, n, large);
    assert(blocks == card.sharedMemPerMultiprocessor / large);
    assert(chrono::system_clock::now() > began);
    cudaDeviceReset();
    puts("ok");
}
