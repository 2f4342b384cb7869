// Takes the place of libc++'s header. In GCC's library, which nvcc uses, this clock is the system's,
// and programs mix the two.
#pragma once

#include <__chrono/system_clock.h>

_LIBCPP_BEGIN_NAMESPACE_STD
namespace chrono {
using high_resolution_clock = system_clock;
}
_LIBCPP_END_NAMESPACE_STD
