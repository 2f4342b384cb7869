"""What the PTX of a module says about each of its kernels."""

import hashlib
import re
from dataclasses import dataclass

from warpgrade.device.libraries import library_work
from warpgrade.protocol.commands import Module, Parameter
from warpgrade.protocol.ledger import Language, LibraryWork

# Each runner compiles in a scratch folder of its own, whose name is no part of a kernel's code.
_SOURCE_PATH = re.compile(rb'^([ \t]*\.file[ \t]+\d+[ \t]+)"[^"*\\\r\n]*"', re.MULTILINE)
_MATRIX_PRODUCT = re.compile(rb"^[ \t]*(?:wmma\.)?mma\.", re.MULTILINE)
_NUMBA_VERSION_TAG = re.compile(r"^_ZN.*B\d{1,2}v\d+B\d")
_POINTER_BYTES = 8


@dataclass(frozen=True)
class KernelCode:
    digest: str
    language: Language
    tensor_cores: bool
    library: LibraryWork | None


def identify(ptx: bytes, module: Module) -> dict[str, KernelCode]:
    digest = hashlib.sha256(_SOURCE_PATH.sub(rb'\1""', ptx)).hexdigest()
    tensor_cores = b"mma." in ptx and bool(_MATRIX_PRODUCT.search(ptx))
    has_cupy_arrays = b"cupy/carray.cuh" in ptx
    return {
        name: KernelCode(
            f"{digest}:{name}",
            _language(name, parameters, has_cupy_arrays),
            tensor_cores,
            library_work(name, parameters, ptx),
        )
        for name, parameters in module.kernels.items()
    }


def _language(name: str, parameters: tuple[Parameter, ...], has_cupy_arrays: bool) -> Language:
    if _NUMBA_VERSION_TAG.match(name):
        return "numba"
    # A kernel that CuPy writes around an expression takes its arrays as structures.
    generated = has_cupy_arrays and any(each.size > _POINTER_BYTES for each in parameters)
    return "cupy" if generated or name.startswith("cupy_") else "cuda-c++"
