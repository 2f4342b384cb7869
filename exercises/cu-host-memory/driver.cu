// Calls your function as an application would, while it holds `taken` bytes of the GPU's memory.

#include "submission.cu"

void solve(const float* a, const float* b, float weight, int taken, float* out, int* status,
           int n) {
    void* other_data = nullptr;
    cudaMalloc(&other_data, taken);
    *status = blend(a, b, weight, out, n);
    cudaGetLastError();  // Clears a reported error, which the next call would otherwise find.
    cudaFree(other_data);
}
