// Each thread loads four pixels at once, and stores their four grays at once.

__device__ unsigned char gray(unsigned pixel) {
    return (77 * (pixel & 255) + 150 * (pixel >> 8 & 255) + 29 * (pixel >> 16 & 255) + 128) >> 8;
}

__global__ void to_gray(const unsigned* pixels, unsigned char* out, int n) {
    int i = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
    if (i + 4 <= n) {
        uint4 four = *reinterpret_cast<const uint4*>(pixels + i);
        *reinterpret_cast<uchar4*>(out + i) =
            make_uchar4(gray(four.x), gray(four.y), gray(four.z), gray(four.w));
    } else {
        for (; i < n; i++) out[i] = gray(pixels[i]);
    }
}

void solve(const unsigned char* image, unsigned char* out, int rows, int cols) {
    int n = rows * cols;
    to_gray<<<(n + 1023) / 1024, 256>>>(reinterpret_cast<const unsigned*>(image), out, n);
}
