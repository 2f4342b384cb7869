__global__ void pool(const float* x, float* out, int n) {
    // TODO: work out this thread's element, if it has one.
}
