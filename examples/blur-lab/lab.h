// What every lab of the course includes.
#pragma once

#include <cstdio>
#include <cstdlib>

constexpr int RADIUS = 1;

// Grey levels on the host, row by row.
struct Image {
    unsigned char* pixels;
    int height, width;

    size_t bytes() const { return size_t(height) * width; }
};

inline void lab_check(cudaError_t status, int line) {
    if (status != cudaSuccess) {
        printf("line %d: %s\n", line, cudaGetErrorString(status));
        exit(1);
    }
}

#define LAB_CHECK(call) lab_check(call, __LINE__)
