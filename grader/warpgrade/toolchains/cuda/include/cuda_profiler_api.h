// NVIDIA's packages for CUDA 12 lack this header. Both calls do nothing here.
#pragma once

#include <cuda_runtime_api.h>

extern "C" cudaError_t cudaProfilerStart(void);
extern "C" cudaError_t cudaProfilerStop(void);
