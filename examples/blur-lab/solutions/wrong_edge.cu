// Reads one row too far.
// Expected: out-of-bounds
#include "lab.h"

__global__ void blur_kernel(const unsigned char* in, unsigned char* out, int height, int width) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= height || col >= width) return;
    int sum = 0, count = 0;
    for (int r = max(row - RADIUS, 0); r <= min(row + RADIUS, height); r++) {
        for (int c = max(col - RADIUS, 0); c <= min(col + RADIUS, width - 1); c++) {
            sum += in[r * width + c];  // <- here
            count++;
        }
    }
    out[row * width + col] = (sum + count / 2) / count;
}

void blur(const Image& in, Image& out) {
    unsigned char *d_in, *d_out;
    LAB_CHECK(cudaMalloc(&d_in, in.bytes()));
    LAB_CHECK(cudaMalloc(&d_out, out.bytes()));
    LAB_CHECK(cudaMemcpy(d_in, in.pixels, in.bytes(), cudaMemcpyHostToDevice));
    dim3 block(32, 8), grid((in.width + 31) / 32, (in.height + 7) / 8);
    blur_kernel<<<grid, block>>>(d_in, d_out, in.height, in.width);
    LAB_CHECK(cudaMemcpy(out.pixels, d_out, out.bytes(), cudaMemcpyDeviceToHost));
    LAB_CHECK(cudaFree(d_in));
    LAB_CHECK(cudaFree(d_out));
}
