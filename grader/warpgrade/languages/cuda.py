"""CUDA C++ in a `.cu` file with its own host code. `warpgrade install` fetches its compiler."""

import re

from warpgrade.languages.schema import CUDA_CPP_WORDS, Language, Symbols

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
    host_code="host code",
    origin="one of Thrust's or CUB's",
    sample_solution="good_cuda.cu",
)
