// Included before every .cu file, as nvcc includes cuda_runtime.h.
#pragma once

#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 9
#define __CUDACC_VER_BUILD__ 86
#define __CUDACC_EXTENDED_LAMBDA__

// These are gone from compute capability 7.0 on, which Clang would find out with no line to show.
// So its own are set aside, and they are declared as unavailable below.
#define __shfl __clang_shfl
#define __shfl_up __clang_shfl_up
#define __shfl_down __clang_shfl_down
#define __shfl_xor __clang_shfl_xor
#define __ballot __clang_ballot

#include <__clang_cuda_runtime_wrapper.h>

// nvcc's own headers bring these in, so programs use them without asking.
#include <assert.h>
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

#include <type_traits>
#include <utility>

#include "checked_copy.h"
#include "nvcc_device_functions.h"
#include "nvcc_host_math.h"
#include "solve_signature.h"

// Clang has its own version of what this header declares.
#define __SM_20_ATOMIC_FUNCTIONS_H__

#define WITHOUT_MASK(name)                                        \
    template <class... Arguments>                                 \
    __device__ int name(Arguments...) __attribute__((unavailable( \
        "today's GPUs need " #name "_sync, whose first argument is a mask such as 0xffffffff")));
#undef __shfl
#undef __shfl_up
#undef __shfl_down
#undef __shfl_xor
#undef __ballot
WITHOUT_MASK(__shfl)
WITHOUT_MASK(__shfl_up)
WITHOUT_MASK(__shfl_down)
WITHOUT_MASK(__shfl_xor)
WITHOUT_MASK(__ballot)
#undef WITHOUT_MASK

// Clang has no managed variables in CUDA. The host's copy of one gets pages of its own, by which
// Warpgrade recognises it and sees the host touch it.
#undef __managed__
#ifdef __CUDA_ARCH__
#define __managed__ __device__
#else
#define __managed__ __device__ __attribute__((section("warpgrade_managed"), aligned(4096)))
#endif
