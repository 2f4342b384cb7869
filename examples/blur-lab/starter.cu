#include "lab.h"

__global__ void blur_kernel(const unsigned char* in, unsigned char* out, int height, int width) {
    // TODO: work out one pixel.
}

void blur(const Image& in, Image& out) {
    // TODO: allocate on the device, copy in.pixels there, launch, and copy back to out.pixels.
}
