"""Triton's kernels, on PyTorch's tensors. `warpgrade install` fetches both."""

import dataclasses
import re

from warpgrade.languages.schema import (
    PYTHON_REMEDIES,
    Language,
    LaunchRemedies,
    Packages,
    Symbols,
    Words,
)

KERNEL_PREFIX = "triton$"
"""The runner puts this before each kernel's name, since Triton does not mangle it."""

TRITON = Language(
    name="triton",
    title="Triton",
    suffix=".py",
    modules=("triton", "torch"),
    hooked_module="triton",
    array_library="torch",
    packages=Packages(),
    symbols=Symbols(
        generated=re.compile(re.escape(KERNEL_PREFIX)),
        routine=re.compile(r"warpgrade_torch_routine"),
        housekeeping=re.compile(r"warpgrade_torch_(copy|fill)"),
        array_header_words=1,
        arrays_are_structs=True,
    ),
    words=Words("tl.atomic_add", "tl.debug_barrier()", "tl.debug_barrier()", "tl.debug_barrier()"),
    remedies=dataclasses.replace(
        PYTHON_REMEDIES,
        copy_in_once="Copy the tensor once, with .cuda(), and use that copy each time.",
        copy_back_less="Call .cpu() only on what a kernel has written.",
        pin_upload="Copy straight from pinned memory: from a slice of a tensor that is_pinned().",
        pin_download=(
            ".cpu() makes a new tensor, which is always pageable. Fill a slice of a pinned one: "
            "out[a:b].copy_(part, non_blocking=True)."
        ),
        stay_in_float32="Convert with .to(tl.float32), and start sums from tl.zeros of that type.",
        use_device="inside `with torch.cuda.device({0}):`",
    ),
    launch_remedies=LaunchRemedies(
        cap_registers="lower num_warps",
        opt_in="Use smaller blocks, or lower num_stages.",
        cooperative="Launch it with launch_cooperative_grid=True.",
        two_dimensions="kernel[(programs_0, programs_1)](...)",
    ),
    origin="written in Triton",
    sample_solution="good_triton.py",
)
