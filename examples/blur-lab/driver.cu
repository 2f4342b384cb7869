#include "lab.h"
#include "submission.cu"

void solve(const uint8_t* picture, uint8_t* blurred, int height, int width) {
    const Image in{const_cast<uint8_t*>(picture), height, width};
    Image out{blurred, height, width};
    blur(in, out);
}
