"""Hooks CuPy's compiler: PTX with the student's own line numbers, plain errors, and a cache."""

import functools
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cupy._core import core
from cupy.cuda import compiler

from warpgrade.cache import read_entry, write_entry
from warpgrade.findings import finding_at
from warpgrade.runner.cpp.keywords import keyword_as_name
from warpgrade.runner.cpp.signatures import Signatures
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import Build
from warpgrade.runner.frontends.cupy.checked import checked_ptx
from warpgrade.runner.frontends.cupy.source_lines import literals_of, with_line_directives
from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

_OWN_KERNEL = re.compile(r"__global__\s+void\s+cupy_")
_LINE_OPTIONS = ("-lineinfo", "--generate-line-info", "-G", "--device-debug")
_REGISTER_CAP = re.compile(r"-maxrregcount[= ](\d+)")
_C_HEADERS = Path(__file__).parent / "include"
_CONSTANTS = {
    "math.h": r"INFINITY|NAN|HUGE_VALF?|M_(?:E|PI|PI_[24]|[12]_PI|LN2|LN10|LOG2E|SQRT2|SQRT1_2)",
    "float.h": r"(?:FLT|DBL)_(?:MAX|MIN|EPSILON)",
    "limits.h": r"U?(?:INT|LONG|LLONG)_(?:MAX|MIN)",
}
"""What kernels written for nvcc use with no `#include`, by the header that has it."""
_ERROR = re.compile(r"^(.*?)\((\d+)\): (?:catastrophic )?error[^:\n]*: (.*)", re.MULTILINE)
_MENTION = re.compile(r"^(.*?)\((\d+)\): |at line (\d+) of (.+)$", re.MULTILINE)
_HINTS = {
    "is undefined": "Declare it before this line, or check its spelling.",
    'expected a ";"': "Look at the end of the statement before it too.",
    'has "C" linkage': "CUDA has a function of that name already: give the kernel another.",
    "cannot overload functions": "CUDA has a function of that name already: give yours another.",
    "cannot open source file": "NVRTC compiles kernels, and has only C's and CUDA's headers.",
}


def redirect_compiler(gpu: Forwarder) -> None:
    @wraps(compiler, "_compile_module_with_cache")
    @gpu.code.timesheet.compiling()
    def compile_module(original: Any, source: str, options: Any = (), **settings: Any) -> Any:
        written, checked = source, b""
        # Separate compilation, nvcc and Jitify all need parts of a toolkit, or a real driver.
        options = compiler._remove_rdc_option(options)
        settings.update(backend="nvrtc", jitify=False)
        if not _OWN_KERNEL.search(source):
            near = gpu.code.running()
            source = with_line_directives(source, literals_of(gpu.code, near))
            options = tuple(option for option in options if option not in _LINE_OPTIONS)
            options += ("--generate-line-info", *_extra_includes(), *_implied_headers(written))
            if gpu.runs_checked_builds:
                checked = checked_ptx(gpu.code, source, options, settings)
        signatures = Signatures(written, gpu.device_memory, checked)
        cap = _REGISTER_CAP.search(" ".join(options))
        try:
            with gpu.building(Build(checked, signatures, int(cap[1]) if cap else None)):
                return original(source, options, **settings)
        except compiler.CompileException as error:
            _explain_compile_error(gpu.code, error, written)
            raise


def compile_to_ptx(source: str, capability: tuple[int, int]) -> bytes:
    """Compile with the headers that a `RawKernel` gets, without needing a device."""
    options = core.add_runtime_include_dirs(core.add_cupy_include_dirs(_extra_includes()))
    arch = f"{capability[0]}{capability[1]}"
    return bytes(compiler.compile_using_nvrtc(source, options, arch, cache_in_memory=True)[0])


@functools.cache
def _extra_includes() -> tuple[str, ...]:
    """C's headers, and the wheel with the `crt/mma.h` of CUDA 12, which CuPy does not search."""
    wheels = find_spec("nvidia")
    roots = (wheels.submodule_search_locations if wheels else None) or ()
    folders = (Path(root, "cuda_nvcc", "include") for root in roots)
    return tuple(f"-I{folder}" for folder in (*folders, _C_HEADERS) if folder.is_dir())


def _implied_headers(source: str) -> Iterator[str]:
    """An option for each header whose constants the source uses, unless it defines one itself."""
    for header, names in _CONSTANTS.items():
        defines = re.search(rf"\bdefine\s+(?:{names})\b|\b(?:{names})\s*(?:=(?!=)|\{{)", source)
        if not defines and re.search(rf"\b(?:{names})\b", source):
            yield f"--pre-include={header}"


def _explain_compile_error(code: StudentCode, error: Exception, source: str) -> None:
    """Attach a finding for the first error in the log. The others often follow from it."""
    log = str(error)
    first = _ERROR.search(log)
    reason = first[3].strip() if first else log.strip().partition("\n")[0]
    hint = next((hint for fragment, hint in _HINTS.items() if fragment in reason), "")
    mentions = _MENTION.finditer(log, first.start() if first else 0)
    places = (code.place(it[1] or it[4] or "", int(it[2] or it[3])) for it in mentions)
    place = next(filter(None, places), None)
    message = keyword_as_name(source, code.line(place)) or f"CUDA C++: {reason}. {hint}".strip()
    finding = finding_at(place, "compile-error", message)
    attach_finding(error, finding)


def redirect_cache(folder: Path) -> None:
    """Keep CuPy's kernels in Warpgrade's cache. CuPy's own fails where it cannot read or write."""
    compiler._set_kernel_cache_backend(_Backend(folder))


class _Backend:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, name: str) -> bytes | None:
        return read_entry(self._folder / name)

    def save(self, name: str, cubin: bytes, source: str) -> None:
        write_entry(self._folder / name, cubin)
