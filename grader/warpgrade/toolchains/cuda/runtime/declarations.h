// Every call of CUDA that a program can name.
#pragma once

#include <cuda.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
