// Functions that nvcc offers to host code, and Clang only to kernels.
#pragma once

// Templates lose to a program's own min and max, and to the device's. With two equal types they
// also lose to std::min and std::max, which `using namespace std` makes visible.
template <class A, class B>
using __warpgrade_number =
    std::enable_if_t<std::is_convertible_v<A, double> && std::is_convertible_v<B, double>,
                     decltype(A() + B())>;

template <class A, class B>
__host__ inline __warpgrade_number<A, B> min(const A& a, const B& b) {
    const decltype(a + b) x = a, y = b;
    return y < x || x != x ? y : x;
}

template <class A, class B>
__host__ inline __warpgrade_number<A, B> max(const A& a, const B& b) {
    const decltype(a + b) x = a, y = b;
    return y > x || x != x ? y : x;
}
