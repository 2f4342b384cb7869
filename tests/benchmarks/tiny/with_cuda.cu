#include <cstdio>

__global__ void add(const float* a, const float* b, float* out) {
    out[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}

int main() {
    const int turns = 1000;
    float* arrays[3];
    for (float*& each : arrays) {
        cudaMalloc(&each, 32 * sizeof(float));
        cudaMemset(each, 0, 32 * sizeof(float));
    }
    for (char name[80]; fgets(name, sizeof name, stdin);) {
        for (int turn = 0; turn < turns; turn++) add<<<1, 32>>>(arrays[0], arrays[1], arrays[2]);
        printf("%d\n", turns);
        fflush(stdout);
    }
    for (float* each : arrays) cudaFree(each);
}
