// Philox only seeds each thread's stream. The darts come from xoshiro128+, whose step is a few
// shifts and xors in registers, where Philox takes ten rounds of multiplications.

#include <curand_kernel.h>

const int THREADS = 128;

__device__ float uniform(uint4& s) {
    unsigned bits = s.x + s.w, shifted = s.y << 9;
    s.z ^= s.x;
    s.w ^= s.y;
    s.y ^= s.z;
    s.x ^= s.w;
    s.z ^= shifted;
    s.w = s.w << 11 | s.w >> 21;
    return __uint_as_float(0x3f800000 | bits >> 9) - 1.0f;  // The top bits, as a float from 1 to 2.
}

__global__ void throw_darts(const float* radii, int darts, int64_t seed, int* hits, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= n) return;
    curandStatePhilox4_32_10_t seeder;
    curand_init(seed, i, 0, &seeder);
    uint4 state = curand4(&seeder);

    float limit = radii[i] * radii[i];
    int count = 0;
    for (int dart = 0; dart < darts; dart++) {
        float x = uniform(state), y = uniform(state);
        count += x * x + y * y < limit;
    }
    hits[i] = count;
}

void solve(const float* radii, int darts, int64_t seed, int* hits, int n) {
    throw_darts<<<(n + THREADS - 1) / THREADS, THREADS>>>(radii, darts, seed, hits, n);
}
