"""Hooks Triton's compiler, so that it ends at PTX and runs no other program."""

import functools
import os
import re
import tempfile
from typing import Any

import triton
import triton.language as tl
from triton import knobs
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia import compiler as nvidia
from triton.language.semantic import TritonSemantic

from warpgrade.runner.frontends import SAMPLE_CAPABILITY
from warpgrade.runner.frontends.triton.compile_errors import explain_compile_error
from warpgrade.runner.frontends.triton.ptx import Position, for_device
from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

_PTX_VERSION = 88
"""That of CUDA 12.9, whose assembler the device uses."""
_POSITION = re.compile(r'":(\d+):(\d+)\)')


def target(capability: tuple[int, int]) -> Any:
    """A newer card also runs PTX for sm_80, which is what the virtual GPU has checked."""
    major, minor = min(capability, SAMPLE_CAPABILITY)
    return GPUTarget("cuda", 10 * major + minor, 32)


def stop_at_ptx(code: StudentCode) -> None:
    # Set like this, they override the environment's variables and leave those as they are.
    vars(knobs.runtime)["interpret"] = False
    vars(knobs.compilation)["disable_line_info"] = False
    os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")  # The default, but with no warning.
    wraps(nvidia, "get_ptx_version_from_options")(lambda *_: _PTX_VERSION)
    wraps(nvidia, "get_ptxas_version")(lambda *_: "none")
    # It hashes all of Triton, which takes most of a second.
    wraps(triton.runtime.cache, "triton_key")(lambda _: triton.__version__)

    without_other: set[Position] = set()

    @wraps(TritonSemantic, "load")
    def load(
        original: Any, semantic: Any, pointer: Any, mask: Any, other: Any, *more: Any, **named: Any
    ) -> Any:
        position = _POSITION.search(str(semantic.builder.get_loc()))
        if position and mask is not None and other is None:
            without_other.add((int(position[1]), int(position[2])))
        return original(semantic, pointer, mask, other, *more, **named)

    @wraps(nvidia.CUDABackend, "make_cubin")
    def make_cubin(_: Any, backend: Any, ptx: str, metadata: dict[str, Any], *more: Any) -> bytes:
        return for_device(ptx, metadata["name"], without_other)

    @wraps(triton.compiler, "compile")
    def compile_kernel(original: Any, source: Any, *arguments: Any, **options: Any) -> Any:
        # Triton's cache does not tell files apart, so it could give a kernel another's lines.
        with tempfile.TemporaryDirectory(prefix="warpgrade-") as folder:
            vars(knobs.cache)["dir"], code.is_compiling = folder, True
            try:
                with code.timesheet.compiling():
                    return original(source, *arguments, **options)
            except Exception as error:
                explain_compile_error(code, error, source)
                raise
            finally:
                code.is_compiling = False
                without_other.clear()

    triton.compile = triton.compiler.compile
    # The autotuner's own cache would need a folder that lasts.
    wraps(triton.runtime.Autotuner, "check_disk_cache")(lambda _, tuner, key, configs, run: run())


def _sine(x):  # type: ignore[no-untyped-def]
    tl.store(x, tl.sin(tl.load(x)))


@functools.cache
def compile_sine() -> bytes:
    source = triton.compiler.ASTSource(triton.jit(_sine), {"x": "*fp32"})
    return bytes(triton.compile(source, target(SAMPLE_CAPABILITY)).kernel)
