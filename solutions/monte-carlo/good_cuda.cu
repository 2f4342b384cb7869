// A thread for each radius, drawing from a stream of its own.

#include <curand_kernel.h>

const int THREADS = 128;

__global__ void throw_darts(const float* radii, int darts, int64_t seed, int* hits, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    curandStatePhilox4_32_10_t state;  // Unlike the default generator, it starts a stream at once.
    curand_init(seed, i, 0, &state);

    float limit = radii[i] * radii[i];
    int count = 0;
    for (int dart = 0; dart < darts; dart += 2) {
        float4 two = curand_uniform4(&state);
        count += two.x * two.x + two.y * two.y < limit;
        if (dart + 1 < darts) count += two.z * two.z + two.w * two.w < limit;
    }
    hits[i] = count;
}

void solve(const float* radii, int darts, int64_t seed, int* hits, int n) {
    throw_darts<<<(n + THREADS - 1) / THREADS, THREADS>>>(radii, darts, seed, hits, n);
}
