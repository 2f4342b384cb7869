// Included before every .cu file, as nvcc includes cuda_runtime.h.
#pragma once

#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 86
#define __CUDACC_EXTENDED_LAMBDA__

#include <__clang_cuda_runtime_wrapper.h>

// nvcc's own headers bring these in, so programs use them without asking.
#include <assert.h>
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include <type_traits>
#include <utility>

#include "nvcc_host_math.h"
#include "solve_signature.h"

// Clang has no managed variables in CUDA. The host's copy of one gets pages of its own, by which
// Warpgrade recognises it and sees the host touch it.
#undef __managed__
#ifdef __CUDA_ARCH__
#define __managed__ __device__
#else
#define __managed__ __device__ __attribute__((section("warpgrade_managed"), aligned(4096)))
#endif
