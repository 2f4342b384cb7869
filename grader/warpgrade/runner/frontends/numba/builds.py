"""Makes Numba load PTX in place of a cubin, as a plain build and a checked build.

The front end runs once and leaves index markers in the IR. All of Numba's own uses of the IR see
it with the markers stripped; only the checked build keeps them.
"""

import functools
import re
from typing import Any

from cuda.core import ObjectCode
from numba.cuda import codegen
from numba.cuda.cudadrv import driver

from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.forwarder import Build
from warpgrade.runner.frontends.numba.markers import strip_markers
from warpgrade.runner.patching import wraps

# The linker rejects a mix of modules that merely "warn" (2) and that "require" (1) this flag.
_DEBUG_VERSION = re.compile(r'i32 2(?=, !"Debug Info Version")')
_ENTRY_HEAD = re.compile(rb"\.entry\s+[\w$]+\s*\([^)]*\)")


def install(gpu: Forwarder) -> None:
    @wraps(codegen.CUDACodeLibrary, "get_cufunc")
    def load_both_builds(original: Any, library: Any) -> Any:
        if gpu.current_device in library._cufunc_cache:
            return original(library)
        wanted = gpu.wants_checked_builds and gpu.info.kind == "virtual"
        with gpu.building(Build(_checked_ptx(library) if wanted else b"")):
            return original(library)

    codegen.CUDACodeLibrary.llvm_strs = property(_plain_ir)
    codegen.CUDACodeLibrary.get_cubin = _loadable
    driver.Function = _LazyFunction


def _marked_ir(library: Any) -> list[str]:
    if "_marked_ir" not in vars(library):
        modules = dict.fromkeys(library.modules)
        library._marked_ir = [_DEBUG_VERSION.sub("i32 1", str(module)) for module in modules]
    return list(library._marked_ir)


def _plain_ir(library: Any) -> Any:
    if library._llvm_strs is None:
        library._llvm_strs = [strip_markers(text) for text in _marked_ir(library)]
    return library._llvm_strs


def _checked_ptx(library: Any) -> bytes:
    if _marked_ir(library) == library.llvm_strs:
        return b""
    if "_checked_ptx" in vars(library):  # It is being loaded on a second device.
        return bytes(library._checked_ptx)
    # Not `copy.copy`, which would go through the library's own pickling.
    twin = object.__new__(type(library))
    vars(twin).update(vars(library))
    twin._llvm_strs, twin._ptx_cache, twin._ltoir_cache = _marked_ir(library), {}, {}
    library._checked_ptx = checked = _ptx(twin)
    return checked


def _loadable(library: Any, cc: Any = None) -> Any:
    ptx = _ptx(library, cc)
    if library._max_registers:
        # Numba gives the cap to the assembler as an option, which PTX alone would not carry.
        ptx = _ENTRY_HEAD.sub(rb"\g<0>\n.maxnreg %d" % library._max_registers, ptx)
    return ObjectCode.from_ptx(ptx)


def _ptx(library: Any, cc: Any = None) -> bytes:
    cc = library._ensure_cc(cc)
    if not library._linking_files:
        # Numba has compiled this already, to search it for library calls.
        return bytes(library.get_asm_str(cc).encode())
    linker = driver._Linker(max_registers=library._max_registers, lineinfo=True, cc=cc, lto=True)
    # The device runtime cannot be linked into PTX, so its calls are left for the device to resolve.
    library.needs_cudadevrt = False
    library._link_all(linker, cc)
    return bytes(linker.get_linked_ptx()).rstrip(b"\0")


class _LazyFunction(driver.CudaPythonFunction):  # type: ignore[misc]
    """Numba's own asks for the register count at once, which costs the device an assembly."""

    def __init__(self, module: Any, kernel: Any, name: str) -> None:
        self.module, self.kernel, self.handle, self.name = module, kernel, kernel.handle, name

    @functools.cached_property
    def attrs(self) -> Any:
        return driver.CudaPythonFunction(self.module, self.kernel, self.name).attrs
