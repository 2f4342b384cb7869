// Launches your kernel for three types. A template's arguments must be known when it is compiled,
// so a switch turns the block size that arrives at run time into one of three instantiations.

#include <cstdint>

#include "submission.cu"

template <typename T>
void launch_for(int block, const T* x, T* peaks, int n) {
    int blocks = (n + block - 1) / block;
    switch (block) {
        case 32: block_peaks<T, 32><<<blocks, 32>>>(x, peaks, n); break;
        case 128: block_peaks<T, 128><<<blocks, 128>>>(x, peaks, n); break;
        case 512: block_peaks<T, 512><<<blocks, 512>>>(x, peaks, n); break;
    }
}

void solve(int block, const float* floats, const double* doubles, const int64_t* longs,
           float* float_peaks, double* double_peaks, int64_t* long_peaks, int n) {
    launch_for(block, floats, float_peaks, n);
    launch_for(block, doubles, double_peaks, n);
    launch_for(block, longs, long_peaks, n);
}
