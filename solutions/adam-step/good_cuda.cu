// One kernel in float32, with the corrections worked out on the host.

#include <cuda_bf16.h>

__global__ void update(const __nv_bfloat16* grad, float scale, float square_scale, float* master,
                       float* mean, float* square, __nv_bfloat16* weights, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float slope = __bfloat162float(grad[i]);
    float first = 0.9f * mean[i] + 0.1f * slope, second = 0.99f * square[i] + 0.01f * slope * slope;
    float weight = master[i] - scale * first / (sqrtf(second * square_scale) + 1e-8f);
    mean[i] = first;
    square[i] = second;
    master[i] = weight;
    weights[i] = __float2bfloat16(weight);
}

void solve(const __nv_bfloat16* grad, float rate, int step, float* master, float* mean,
           float* square, __nv_bfloat16* weights, int n) {
    update<<<(n + 255) / 256, 256>>>(grad, rate / (1 - pow(0.9, step)), 1 / (1 - pow(0.99, step)),
                                     master, mean, square, weights, n);
}
