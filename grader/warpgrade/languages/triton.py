"""Triton's kernels, on PyTorch's tensors. `warpgrade install` fetches both."""

import dataclasses
import re

from warpgrade.languages.schema import (
    PYTHON_REMEDIES,
    Glossary,
    Language,
    LaunchRemedies,
    Packages,
    Symbols,
    Words,
)

KERNEL_PREFIX = "triton$"
"""The runner puts this before each kernel's name, since Triton does not mangle it."""
_BARRIER = "tl.debug_barrier()"
_FROM_NUMBA = {
    "cuda.grid(1)": "tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), for a whole block at once",
    "cuda.grid(2)": (
        "tl.program_id(axis) * BLOCK + tl.arange(0, BLOCK) for each axis, with [:, None] on the "
        "rows and [None, :] on the columns"
    ),
    "cuda.gridsize(1)": "tl.num_programs(0) * BLOCK",
    "cuda.shared.array": "a block that tl.load gives you",
    "shared memory": "the compiler's to manage, so load each block once and reuse it",
    "cuda.const.array_like": "a tl.constexpr",
    "cuda.syncthreads": "not needed, since the compiler adds the barriers",
    "cuda.syncwarp": "not needed",
    "cuda.atomic.add": "tl.atomic_add",
    "cuda.atomic.max": "tl.atomic_max",
    "cuda.shfl_down_sync": "what tl.sum and tl.max do for you",
    "cuda.popc": "tl.sum, or tl.cumsum, of a comparison",
    "math.exp": "tl.exp",
    "math.sqrt": "tl.sqrt",
    "float32(0)": "tl.zeros([BLOCK], tl.float32)",
    "float32(...)": ".to(tl.float32)",
    "cuda.to_device": ".cuda()",
    "cuda.device_array_like": "torch.empty_like",
    "cuda.device_array": 'torch.empty, with device="cuda"',
    "copy_to_host": "out.copy_(tensor)",
    "cuda.stream": "torch.cuda.Stream",
}
_WIDE_REQUESTS = (
    "Even a coalesced access counts as up to 16 sectors if Triton gives each thread several "
    "neighbouring elements. To give each only one, make a block hold 32 * num_warps elements."
)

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
        is_specialised=True,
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
        use_tensor_cores=(
            "Multiply the tiles with tl.dot, on float16 or bfloat16, or on float32 without "
            'input_precision="ieee".'
        ),
        keep_precision=(
            'tl.dot rounds float32 operands to 10 bits, unless it is given input_precision="ieee".'
        ),
        shorten_build=(
            "Triton unrolls a block's work, so a build takes longer the more elements each thread "
            "has. Use smaller blocks, a shorter tl.static_range, or fewer configurations."
        ),
        use_device="inside `with torch.cuda.device({0}):`",
    ),
    launch_remedies=LaunchRemedies(
        cap_registers="lower num_warps",
        opt_in="Use smaller blocks, or lower num_stages.",
        cooperative="Launch it with launch_cooperative_grid=True.",
        two_dimensions="kernel[(programs_0, programs_1)](...)",
    ),
    glossary=Glossary(
        label="In Triton", names=_FROM_NUMBA, counters={"sectors_per_request": _WIDE_REQUESTS}
    ),
    autotuner=re.compile(r"\bautotuner?\b", re.IGNORECASE),
    origin="written in Triton",
    sample_solution="good_triton.py",
)
