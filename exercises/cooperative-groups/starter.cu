// Cooperative groups. README.md has the lesson.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

const int THREADS = 256;

__global__ void normalise(const float* x, float* energy, float* out, int n) {
    // TODO: add the squares of x into *energy, with few atomics.
    // TODO: wait until every block has done so.
    // TODO: write out.
}

void solve(const float* x, float* energy, float* out, int n) {
    // TODO: find how many blocks the GPU holds at once, and launch them cooperatively.
    normalise<<<1, THREADS>>>(x, energy, out, n);
}
