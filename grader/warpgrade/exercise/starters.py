"""Starters made from a spec, for a language in which the exercise has none of its own."""

import textwrap
from collections.abc import Iterable, Iterator

from warpgrade.exercise.signature import cpp_parameters, size_names
from warpgrade.exercise.spec import Argument, Spec
from warpgrade.languages import CUDA_CPP
from warpgrade.languages.numba import NUMBA
from warpgrade.languages.triton import TRITON

_COLUMNS = 100
_HEADERS = {
    "half": "cuda_fp16.h",
    "bfloat16": "cuda_bf16.h",
    "Complex": "cuComplex.h",
    "_t": "cstdint",
}
"""By a part of a type's name."""
_ROLES = {
    "input": "input",
    "output": "output",
    "zeroed": "output, starts as zeros",
    "in-out": "input and output",
}
_MEMORIES = {"device": "on the device", "host": "on the host", "pinned": "in pinned host memory"}
# Those that Python allows as a parameter's name.
_CPP_WORDS = frozenset(
    """alignas alignof asm auto bitand bitor blockDim blockIdx bool case catch char compl concept
    const constexpr decltype default delete do double enum explicit export extern false float friend
    goto gridDim half inline int linux long mutable namespace new noexcept nullptr operator private
    protected public register requires short signed sizeof static struct switch template this
    threadIdx throw true typedef typeid typename union unix unsigned using virtual void volatile
    xor""".split()  # noqa: SIM905
)

_CPP = """\
{heading}

{includes}

constexpr int {threads} = 256;

{kernel_head} {{
    // TODO: find this thread's share of the work and, if there is any, do it.
}}

{solve_head} {{
{body}
}}
"""
_CPP_LAUNCH = """\
    int {blocks} = 1;  // TODO: enough blocks to cover the data.
{launch};"""
_CPP_COPIES = """\
    // TODO: a kernel needs its data on the device. Make room there with cudaMalloc, copy with
    // cudaMemcpy, launch {kernel}<<<blocks, {threads}>>>(...), and copy any result back."""
_NUMBA = """\
{heading}

from numba import cuda

{threads} = 256


@cuda.jit
def {kernel}({arguments}):
    # TODO: find this thread's share of the work and, if there is any, do it.
    pass


def solve({arguments}):
    {blocks} = 1  # TODO: enough blocks to cover the data.
    {kernel}[{blocks}, {threads}]({arguments})
"""
_TRITON = """\
{heading}

import torch
import triton
import triton.language as tl

{block} = 256


@triton.jit
{kernel_head}:
    # TODO: work out this program's block of offsets, from tl.program_id and tl.arange. Each array
    # is a pointer: use tl.load and tl.store on it, with a mask for the offsets beyond the data.
    pass


{solve_head}:
{body}
"""
_TRITON_LAUNCH = """\
    {grid} = (1,)  # TODO: enough programs to cover the data, as triton.cdiv counts them.
{launch}"""
_TRITON_COPIES = """\
    # TODO: a kernel needs its data on the device. Copy it there with .cuda(), launch
    # {kernel}[grid](...), and bring any result back with .copy_().
    pass"""


def why_none_is_made(spec: Spec) -> str | None:
    if spec.harness.drivers:
        return "only its author knows what its harness needs"
    return "it has several parts" if spec.parts else None


def why_not_cpp(spec: Spec) -> str | None:
    """Why a `.cu` file cannot answer the exercise."""
    if cpp_parameters(spec) is None:
        return "its tests check a value that solve returns"
    return "it asks for Triton" if TRITON.name in spec.requires else _asks_for_numba(spec)


def why_not_triton(spec: Spec) -> str | None:
    """Why no starter in Triton can be made."""
    if spec.returns or not spec.outputs:
        return "its tests check a value that solve returns"
    return "it asks for CUDA C++" if CUDA_CPP in spec.requires else _asks_for_numba(spec)


def _asks_for_numba(spec: Spec) -> str | None:
    decorators = (NUMBA.decorators[it][0] for it in spec.requires if it in NUMBA.decorators)
    return next((f"it asks for Numba's {decorator}" for decorator in decorators), None)


def cpp_starter(spec: Spec) -> str | None:
    if why_not_cpp(spec):
        return None
    parameters = [
        (kind, f"{name}_" if name in _CPP_WORDS else name)
        for kind, name in cpp_parameters(spec) or ()
    ]
    names = _own_names(name for _, name in parameters)
    kinds = " ".join(kind for kind, _ in parameters)
    headers = ["cuda_runtime.h", *(file for part, file in _HEADERS.items() if part in kinds)]
    headers += ["mma.h"] if "tensor-cores" in spec.requires else []
    opening = "    {kernel}<<<{blocks}, {threads}>>>(".format(**names)
    launch = _wrapped(opening, (name for _, name in parameters))
    return _CPP.format(
        heading=_heading(spec, "//", "Arrays are flat, with the last axis running fastest."),
        includes="\n".join(f"#include <{header}>" for header in headers),
        kernel_head=_head(f"__global__ void {names['kernel']}(", parameters),
        solve_head=_head("void solve(", parameters),
        body=(_CPP_COPIES if spec.host_arrays else _CPP_LAUNCH).format(launch=launch, **names),
        **names,
    )


def numba_starter(spec: Spec) -> str | None:
    """None unless the answer is a kernel that fills in arrays."""
    others = {CUDA_CPP, TRITON.name, *NUMBA.decorators}
    if spec.returns or not spec.outputs or others & {*spec.requires}:
        return None
    return _NUMBA.format(heading=_heading(spec, "#"), **_own_names(spec.arguments))


def triton_starter(spec: Spec) -> str | None:
    if why_not_triton(spec):
        return None
    sizes = _sizes_from_shapes(spec)
    passed = [*spec.arguments, *sizes]
    names = _own_names(passed)
    declared = [*passed, f"{names['block']}: tl.constexpr"]
    launch = _wrapped(f"    {names['kernel']}[{names['grid']}](", [*passed, names["block"]])
    steps = (_TRITON_COPIES if spec.host_arrays else _TRITON_LAUNCH).format(launch=launch, **names)
    return _TRITON.format(
        heading=_heading(spec, "#", "Tensors are contiguous, with the last axis running fastest."),
        kernel_head=_wrapped(f"def {names['kernel']}(", declared),
        solve_head=_wrapped("def solve(", spec.arguments),
        body="\n".join([*(f"    {name} = {value}" for name, value in sizes.items()), steps]),
        **names,
    )


def _sizes_from_shapes(spec: Spec) -> dict[str, str]:
    """Python's way to read each size that is a whole extent of some array."""
    found: dict[str, str] = {}
    for name, argument in spec.arguments.items():
        for axis, extent in enumerate(argument.shape or ()):
            found.setdefault(extent.strip(), f"{name}.shape[{axis}]")
    return {size: found[size] for size in size_names(spec) if size in found}


def _own_names(parameters: Iterable[str]) -> dict[str, str]:
    """The names that a starter adds, none of which is a parameter's, and its list of arguments."""
    taken = list(parameters)
    names = {"kernel": "kernel", "blocks": "blocks", "threads": "THREADS"}
    names |= {"grid": "grid", "block": "BLOCK"}
    for key in names:
        while names[key] in taken:
            names[key] += "_"
    return names | {"arguments": ", ".join(taken)}


def _heading(spec: Spec, mark: str, layout: str = "") -> str:
    lines = [f"{' '.join(spec.title.split())}. README.md has the lesson.", "", *_arrays(spec)]
    if layout and any(len(argument.shape or ()) > 1 for argument in spec.arguments.values()):
        lines += ["", layout]
    return "\n".join(f"{mark} {line}".rstrip() for line in lines)


def _arrays(spec: Spec) -> Iterator[str]:
    arrays = {_shaped(*it): it[1] for it in spec.arguments.items() if it[1].shape is not None}
    width = max((len(label) for label in arrays if len(label) < _COLUMNS // 2), default=0)
    for label, array in arrays.items():
        if len(label) > width:
            yield label
            label = ""
        yield f"{label:{width}}  {_ROLES[array.role]}, {_MEMORIES[array.memory]}"


def _shaped(name: str, array: Argument) -> str:
    return name + "".join(f"[{' '.join(extent.split())}]" for extent in array.shape or ("1",))


def _head(opening: str, parameters: Iterable[tuple[str, str]]) -> str:
    return _wrapped(opening, map(" ".join, parameters))


def _wrapped(opening: str, parameters: Iterable[str]) -> str:
    """A call, or a function's first lines, broken only between parameters."""
    joined = ", ".join(parameter.replace(" ", "\0") for parameter in parameters)
    lines = textwrap.wrap(f"{joined})", _COLUMNS - len(opening) - 2, break_long_words=False)
    return opening + f"\n{' ' * len(opening)}".join(lines).replace("\0", " ")
