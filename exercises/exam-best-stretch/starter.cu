// The best stretch. README.md has the task.

void solve(const int* gains, int* best, int n) {
    // TODO: write the kernels, and launch them here.
}
