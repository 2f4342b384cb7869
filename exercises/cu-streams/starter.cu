// A pipeline of streams. README.md has the lesson.

const int THREADS = 256;

// Reads count + 2 elements of x.
__global__ void smooth(const float* x, float* out, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) out[i] = 0.25f * x[i] + 0.5f * x[i + 1] + 0.25f * x[i + 2];
}

// x and out are pageable arrays on the host.
void solve(const float* x, float* out, int n) {
    // TODO: pin the arrays, and make a few streams and buffers.
    // TODO: queue the upload, the launch and the download of each chunk.
    // TODO: wait, and then give everything back.
}
