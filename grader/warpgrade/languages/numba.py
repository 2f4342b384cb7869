"""Kernels written in Python, and compiled by numba-cuda."""

import re

from warpgrade.languages.schema import Language, LaunchRemedies, Packages, Symbols, Words

NUMBA = Language(
    name="numba",
    title="Numba",
    suffix=".py",
    modules=("numba",),
    hooked_module="numba.cuda",
    packages=Packages(
        distributions=("numba", "numba-cuda", "llvmlite", "numpy"),
        folders=("numba", "numba_cuda", "llvmlite"),
        variable_prefixes=("NUMBA_",),
        sandbox_variables={"NUMBA_CACHE_DIR": "{scratch}/.cache/numba", "NUMBA_NUM_THREADS": "2"},
    ),
    symbols=Symbols(
        # Numba mangles a version tag into every name.
        generated=re.compile(r"_ZN.*B\d{1,2}v\d+B\d"),
        routine=re.compile(r"_ZN\w*?5numba4cuda7kernels"),
        housekeeping=re.compile(r"_ZN\w*?5numba4cuda7cudadrv11devicearray"),
        array_header_words=5,
    ),
    words=Words("cuda.atomic.add", "cuda.syncthreads()", "cuda.syncwarp()", "cuda.threadfence()"),
    launch_remedies=LaunchRemedies(
        cap_registers="make the compiler use fewer with @cuda.jit(launch_bounds={threads})",
        opt_in="Numba has no setting for more, so use smaller tiles or a narrower type.",
        cooperative="Launch it as kernel[blocks, threads](...), and Numba sees to that.",
        two_dimensions="kernel[(blocks_x, blocks_y), (threads_x, threads_y)]",
    ),
    origin="written in Numba",
    decorators={"ufunc": ("@vectorize", "__vectorized_"), "gufunc": ("@guvectorize", "__gufunc_")},
    sample_solution="reference.py",
)
