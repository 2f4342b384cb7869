// Checks the type of a submission's solve, and passes it its arguments.
#pragma once

struct __half;

// The names in a signature that a program need not have included a header for.
namespace __warpgrade {
using half = __half;
using cuFloatComplex = float2;
using cuDoubleComplex = double2;
}  // namespace __warpgrade

// Whether a program may write `Own` for the type `Given`. It may leave `const` off a pointer, and
// spell an integer in any way that keeps its size and sign.
template <class Own, class Given>
constexpr bool __warpgrade_same_type() {
    if constexpr (std::is_pointer_v<Own> && std::is_pointer_v<Given>) {
        using OwnItem = std::remove_pointer_t<Own>;
        using GivenItem = std::remove_pointer_t<Given>;
        return (std::is_const_v<GivenItem> || !std::is_const_v<OwnItem>) &&
               __warpgrade_same_type<std::remove_cv_t<OwnItem>, std::remove_cv_t<GivenItem>>();
    } else if constexpr (std::is_integral_v<Own> && std::is_integral_v<Given>) {
        return sizeof(Own) == sizeof(Given) && std::is_signed_v<Own> == std::is_signed_v<Given>;
    } else {
        return std::is_same_v<Own, Given>;
    }
}

template <class Result, class... Own, class... Given>
constexpr bool __warpgrade_same_signature(Result (*)(Own...), void (*)(Given...)) {
    if constexpr (std::is_void_v<Result> && sizeof...(Own) == sizeof...(Given)) {
        return (__warpgrade_same_type<Own, Given>() && ...);
    } else {
        return false;
    }
}

// Converts to the type of whichever parameter it is passed to.
struct __warpgrade_argument {
    void* address;

    template <class Type>
    operator Type() const {
        return *static_cast<Type*>(address);
    }
};
