"""CUDA C++ in a `.cu` file with its own host code. `warpgrade install` fetches its compiler."""

import re

from warpgrade.languages.schema import CUDA_CPP_WORDS, Language, Remedies, Symbols

_THRUST_OR_CUB = r"_ZN(?:3cub|6thrust)"

CUDA = Language(
    name="cuda",
    title="CUDA C++",
    suffix=".cu",
    included_suffixes=(".cu", ".cuh", ".h", ".hpp", ".cpp", ".cc", ".cxx", ".c", ".inl"),
    symbols=Symbols(
        generated=re.compile(_THRUST_OR_CUB),
        routine=re.compile(_THRUST_OR_CUB),
        housekeeping=re.compile(
            rf"{_THRUST_OR_CUB}.*8cuda_cub\d+__(?:fill|uninitialized_fill|uninitialized_copy)7functor"
        ),
    ),
    words=CUDA_CPP_WORDS,
    remedies=Remedies(
        copy_in_once="Call cudaMemcpy for the array once, and use that copy each time.",
        copy_back_less="Call cudaMemcpy to the host only for what a kernel has written.",
        stay_in_float32=(
            "A literal such as 0.5 is a double, and so is all that it touches: write 0.5f, and "
            "declare sums as float."
        ),
        launch_cpp="Write each kernel as a __global__ function, and launch it with <<<...>>>.",
        use_device="after calling cudaSetDevice({0})",
    ),
    host_code="host code",
    origin="one of Thrust's or CUB's",
    sample_solution="good_cuda.cu",
)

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


def names_in_cpp(text: str) -> list[str]:
    """Translate each of Numba's names in a hint, or in a budget's advice."""
    used = (old for old in _FROM_NUMBA if re.search(rf"{re.escape(old)}(?!\w)", text))
    return [f"{old} is {_FROM_NUMBA[old]}" for old in used]
