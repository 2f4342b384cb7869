// Managed memory. README.md has the lesson.

#include <cstring>

const int THREADS = 256;

// Reads n + 1 elements of x.
__global__ void steps(const float* x, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i + 1] - x[i];
}

// x and out are ordinary arrays on the host.
void solve(const float* x, float* out, int n) {
    // TODO: put the signal in managed memory, and run the kernel on it.
    // TODO: copy the result into out, once it is safe to.
    // TODO: prefetch, so that nothing moves on demand.
}
