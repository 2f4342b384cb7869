#include "submission.cu"

void solve(const float* x, float* out, int n) {
    pool<<<(n + 127) / 128, 128>>>(x, out, n);
}
