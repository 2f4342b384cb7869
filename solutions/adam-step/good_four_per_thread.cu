// A thread updates four weights, with one wide load or store for each array. The last few go one at
// a time.

#include <cuda_bf16.h>

using bf16 = __nv_bfloat16;
const int THREADS = 256;

template <class T, int N>
struct alignas(sizeof(T) * N) Pack { T at[N]; };

template <int N>
__device__ void update(int i, const bf16* grad, float scale, float square_scale, float* master,
                       float* mean, float* square, bf16* weights) {
    using Wide = Pack<float, N>;
    using Narrow = Pack<bf16, N>;
    Narrow slopes = *(const Narrow*)(grad + i), rounded;
    Wide weight = *(Wide*)(master + i), first = *(Wide*)(mean + i), second = *(Wide*)(square + i);
    for (int j = 0; j < N; j++) {
        float slope = __bfloat162float(slopes.at[j]);
        first.at[j] = 0.9f * first.at[j] + 0.1f * slope;
        second.at[j] = 0.99f * second.at[j] + 0.01f * slope * slope;
        weight.at[j] -= scale * first.at[j] / (sqrtf(second.at[j] * square_scale) + 1e-8f);
        rounded.at[j] = __float2bfloat16(weight.at[j]);
    }
    *(Wide*)(master + i) = weight;
    *(Wide*)(mean + i) = first;
    *(Wide*)(square + i) = second;
    *(Narrow*)(weights + i) = rounded;
}

__global__ void adam(const bf16* grad, float scale, float square_scale, float* master, float* mean,
                     float* square, bf16* weights, int n) {
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n / 4) update<4>(4 * i, grad, scale, square_scale, master, mean, square, weights);
    if (i < n % 4) update<1>(n - 1 - i, grad, scale, square_scale, master, mean, square, weights);
}

void solve(const bf16* grad, float rate, int step, float* master, float* mean, float* square,
           bf16* weights, int n) {
    float scale = rate / (1 - pow(0.9, step)), square_scale = 1 / (1 - pow(0.99, step));
    int blocks = (n + 4 * THREADS - 1) / (4 * THREADS);
    adam<<<blocks, THREADS>>>(grad, scale, square_scale, master, mean, square, weights, n);
}
