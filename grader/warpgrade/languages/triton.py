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
_BARRIER = "tl.debug_barrier()"

TRITON = Language(
    name="triton",
    title="Triton",
    suffix=".py",
    modules=("triton", "torch"),
    hooked_module="triton",
    array_library="torch",
    packages=Packages(),
    symbols=Symbols(
        generated=re.compile(rf"{re.escape(KERNEL_PREFIX)}|warpgrade_torch_"),
        routine=re.compile(r"warpgrade_torch_routine"),
        housekeeping=re.compile(r"warpgrade_torch_(copy|fill)"),
        array_header_words=1,
        arrays_are_structs=True,
    ),
    words=Words(
        atomic_add="tl.atomic_add",
        barrier=_BARRIER,
        warp_barrier=_BARRIER,
        fence=_BARRIER,
        program="program",
        guard=(
            "A block reaches past the data unless it is masked: give this access a mask that "
            "compares each index with its extent, as in mask=offsets < n."
        ),
        guard_below="Add offsets >= 0 to the mask, at the edge of the data.",
        fill_first=(
            "A tensor from torch.empty holds garbage: make it with torch.zeros, or build the value "
            "in a variable and store it once."
        ),
    ),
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
