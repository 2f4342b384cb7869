// The older name of NVTX's header. Its ranges and marks do nothing without a profiler.
#pragma once

#include <nvtx3/nvToolsExt.h>
