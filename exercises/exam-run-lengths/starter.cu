// Run-length encoding. README.md has the task.

void solve(const int* x, int* values, int* lengths, int* count, int n) {
    // TODO: write the kernels, and launch them here.
}
