// README.md has the lesson.

constexpr int THREADS = 256;

__global__ void kernel(float factor, const float* x, float* out, int n) {
    // TODO: find this thread's element and, if there is one, write its result to out.
}

void solve(float factor, const float* x, float* out, int n) {
    int blocks = 1;  // TODO: enough blocks to give every element a thread.
    kernel<<<blocks, THREADS>>>(factor, x, out, n);
}
