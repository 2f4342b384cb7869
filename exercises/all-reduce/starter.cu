// Add up gradients over two GPUs. README.md has the lesson.

const int THREADS = 256;

__global__ void add(float* own, const float* other, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) own[i] += other[i];
}

void all_reduce(float* first, float* second, int n) {
    // TODO: let each device add up a half, and hand that to the other.
}
