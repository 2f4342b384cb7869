// Allocate, copy, check and free. README.md has the lesson.

#define TRY(call)                                   \
    do {                                            \
        cudaError_t error_ = (call);                \
        if (error_ != cudaSuccess) return error_;   \
    } while (0)

const int THREADS = 256;

__global__ void mix(const float* a, const float* b, float weight, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + weight * (b[i] - a[i]);
}

// a, b and out are on the host.
cudaError_t blend(const float* a, const float* b, float weight, float* out, int n) {
    // TODO: allocate device memory, and copy the inputs to it.
    // TODO: launch mix, and copy the result into out.
    // TODO: return the first error, and free everything on every way out.
    return cudaSuccess;
}
