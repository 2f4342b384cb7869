// NVRTC declares size_t, ptrdiff_t and NULL by itself.
#pragma once

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif
