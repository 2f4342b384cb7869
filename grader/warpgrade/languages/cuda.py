"""CUDA C++ in a `.cu` file with its own host code. `warpgrade install` fetches its compiler."""

import re

from warpgrade.languages.schema import (
    CUDA_CPP_CAP,
    CUDA_CPP_WORDS,
    Glossary,
    Language,
    LaunchRemedies,
    Remedies,
    Symbols,
)

_THRUST_OR_CUB = r"_ZN(?:3cub|6thrust)"
_THRUST = r"N6thrust\d+THRUST_\d+_SM_\d+_NS"
# Thrust fills and copies with CUB's general kernels, so only the template arguments tell.
_HOUSEKEEPING = re.compile(
    rf"""
    _ZN3cub
    # Other iterators compute or rearrange what passes through them.
    (?! .* (?: (?<!normal)(?<!reverse)(?<!constant)(?<!counting) _iterator | putIterator ) )
    \d+CUB_\d+_SM_\d+detail
    (?: 8for_each13static_kernelINS2_12policy_hub_t12policy_350_tE[a-z]
        (?: {_THRUST}8cuda_cub
            (?: \d+__(?:fill|uninitialized_fill|uninitialized_copy)7functor
              | 10__tabulate7functor .* 22compute_sequence_value )
          # The constructors and destructors of a vector's elements.
          | NS2_12op_wrapper_tI[a-z]{_THRUST}6detail23allocator_traits_detail )
      | 9transform16transform_kernel .* 10policy1000E[a-z]NS7_10__identityE )
    """,
    re.VERBOSE,
)
_PIN = "Allocate the host's array with cudaMallocHost, or pin it with cudaHostRegister."
_FROM_NUMBA = {
    "cuda.grid(1)": "blockIdx.x * blockDim.x + threadIdx.x",
    "cuda.grid(2)": "blockIdx.x * blockDim.x + threadIdx.x, and the same with .y",
    "cuda.gridsize(1)": "gridDim.x * blockDim.x",
    "cuda.shared.array": "an array declared __shared__",
    "cuda.const.array_like": "an array declared __constant__",
    "cuda.syncthreads": "__syncthreads",
    "cuda.syncwarp": "__syncwarp",
    "cuda.threadfence": "__threadfence",
    "cuda.atomic.add": "atomicAdd",
    "cuda.atomic.max": "atomicMax",
    "cuda.shfl_down_sync": "__shfl_down_sync",
    "cuda.popc": "__popc",
    "float32(0)": "0.0f",
    "cuda.pinned": "cudaHostRegister",
    "cuda.to_device": "cudaMalloc, then cudaMemcpy",
    "cuda.device_array_like": "cudaMalloc",
    "cuda.device_array": "cudaMalloc",
    "copy_to_host": "cudaMemcpy",
    "cuda.stream": "cudaStreamCreate",
}

CUDA = Language(
    name="cuda",
    title="CUDA C++",
    suffix=".cu",
    included_suffixes=(".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".cxx", ".c", ".inl"),
    symbols=Symbols(
        generated=re.compile(_THRUST_OR_CUB),
        routine=re.compile(_THRUST_OR_CUB),
        housekeeping=_HOUSEKEEPING,
        trusted=re.compile(_THRUST_OR_CUB),
    ),
    words=CUDA_CPP_WORDS,
    remedies=Remedies(
        copy_in_once="Call cudaMemcpy for the array once, and use that copy each time.",
        copy_back_less="Call cudaMemcpy to the host only for what a kernel has written.",
        pin_upload=_PIN,
        pin_download=_PIN,
        wait_for_copies=(
            "Wait for every stream, with cudaStreamSynchronize, before you return and before the "
            "array is unpinned."
        ),
        stay_in_float32=(
            "A literal such as 0.5 is a double, and so is all that it touches: write 0.5f, and "
            "declare sums as float."
        ),
        launch_cpp="Write each kernel as a __global__ function, and launch it with <<<...>>>.",
        use_device="after calling cudaSetDevice({0})",
    ),
    launch_remedies=LaunchRemedies(
        cap_registers=CUDA_CPP_CAP,
        opt_in=(
            "Before the launch, call cudaFuncSetAttribute(kernel, "
            "cudaFuncAttributeMaxDynamicSharedMemorySize, {size})."
        ),
        cooperative=(
            "In place of <<<...>>>, call cudaLaunchCooperativeKernel((void*)kernel, blocks, "
            "threads, arguments), where arguments is a void* array of each argument's address."
        ),
        two_dimensions="kernel<<<dim3(blocks_x, blocks_y), dim3(threads_x, threads_y)>>>",
    ),
    glossary=Glossary(label="In C++", names=_FROM_NUMBA),
    host_code="host code",
    origin="one of Thrust's or CUB's",
    sample_solution="good_cuda.cu",
)
