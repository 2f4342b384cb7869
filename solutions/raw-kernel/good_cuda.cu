// One thread for each pixel, with the image as one long line of them.

const int THREADS = 256;

__global__ void brightness(const uint8_t* image, float gain, float* out, int pixels) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pixels) {
        float red = image[3 * i], green = image[3 * i + 1], blue = image[3 * i + 2];
        out[i] = gain * (0.299f * red + 0.587f * green + 0.114f * blue);
    }
}

void solve(const uint8_t* image, float gain, float* out, int rows, int cols) {
    int pixels = rows * cols;
    brightness<<<(pixels + THREADS - 1) / THREADS, THREADS>>>(image, gain, out, pixels);
}
