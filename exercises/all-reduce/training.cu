// Gives each device its gradients, calls all_reduce, and fetches what each is left with.

#include "submission.cu"

void solve(const float* gradients, int rounds, float* out, int n) {
    float* arrays[2];
    cudaStream_t streams[2];
    size_t bytes = n * sizeof(float);
    for (int device = 0; device < 2; device++) {
        cudaSetDevice(device);
        cudaStreamCreate(&streams[device]);
        cudaMalloc(&arrays[device], bytes);
        cudaMemcpyAsync(arrays[device], gradients + device * n, bytes, cudaMemcpyHostToDevice,
                        streams[device]);
    }
    for (cudaStream_t stream : streams) cudaStreamSynchronize(stream);

    for (int round = 0; round < rounds; round++) {
        cudaSetDevice(0);
        all_reduce(arrays[0], arrays[1], n);
    }

    for (int device = 0; device < 2; device++) {
        cudaSetDevice(device);
        cudaMemcpyAsync(out + device * n, arrays[device], bytes, cudaMemcpyDeviceToHost,
                        streams[device]);
    }
    for (int device = 0; device < 2; device++) {
        cudaSetDevice(device);
        cudaStreamSynchronize(streams[device]);
        cudaStreamDestroy(streams[device]);
        cudaFree(arrays[device]);
    }
}
