// Functions that nvcc offers to kernels, and Clang lacks.
#pragma once

// These only hint at what to keep in a cache, so plain accesses give the same values.
template <class T>
__device__ inline T __ldca(const T* from) { return *from; }
template <class T>
__device__ inline T __ldlu(const T* from) { return *from; }
template <class T>
__device__ inline void __stcg(T* to, std::common_type_t<T> value) { *to = value; }
template <class T>
__device__ inline void __stcs(T* to, std::common_type_t<T> value) { *to = value; }
template <class T>
__device__ inline void __stwb(T* to, std::common_type_t<T> value) { *to = value; }

__device__ inline float __tanhf(float x) {
    asm("tanh.approx.f32 %0, %0;" : "+f"(x));
    return x;
}
