"""Identifies each kernel in a module's PTX: its language, and whether a library wrote it."""

import hashlib
import re
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from warpgrade.languages import CUDA_CPP, LANGUAGES
from warpgrade.protocol.commands import Module, Parameter
from warpgrade.protocol.ledger import LibraryWork
from warpgrade.protocol.library_mark import LIBRARY_MARK

_SOURCE_PATH = re.compile(rb'^([ \t]*\.file[ \t]+\d+[ \t]+)"[^"*\\\r\n]*"', re.MULTILINE)
_DEBUG_BYTES = re.compile(rb"^\.b8 [\d,]+\n", re.MULTILINE)
_STRING_BYTES = re.compile(rb"(\$str[\w$]{0,20})\[\d+\] = \{[\d, ]+\}")
_MANGLED_NAME = re.compile(rb"_Z[\w$]+")
_PRIVATE = re.compile(rb"_INTERNAL_|_GLOBAL__N_")
_MATRIX_PRODUCT = re.compile(rb'^(?:[^/"\n]*[ \t;{])?(?:wmma\.)?mma(\.[\w.]*)', re.MULTILINE)
"""Inline assembly may put it anywhere on a line. One in a comment or a path does not count."""
_WORD = 8


@dataclass(frozen=True)
class KernelCode:
    digest: str
    language: str
    tensor_cores: bool
    integer_products: bool
    library: LibraryWork | None


def identify(ptx: bytes, module: Module) -> dict[str, KernelCode]:
    digests = _digests(ptx, module.kernels)
    products = _MATRIX_PRODUCT.findall(ptx) if b"mma." in ptx else []
    integer_products = any(b".s32" in modifiers for modifiers in products)
    # Search the PTX once, however many kernels the module has.
    markers = {
        marker
        for language in LANGUAGES.values()
        for marker in (language.symbols.generated_marker, language.symbols.routine_marker)
        if marker and marker in ptx
    }
    is_marked = LIBRARY_MARK in module.variables
    kernels = {}
    for name, parameters in module.kernels.items():
        has_struct = any(parameter.size > _WORD for parameter in parameters)
        language = _language(name, has_struct, markers)
        library = _library_work(name, has_struct, markers) or ("routine" if is_marked else None)
        kernels[name] = KernelCode(
            digests[name], language, bool(products), integer_products, library
        )
    return kernels


def _digests(ptx: bytes, kernels: Iterable[str]) -> dict[str, str]:
    """A digest for each kernel, which is the same whichever runner compiled it.

    So it leaves out the runner's scratch folder, which is in paths, debugging data and the strings
    of assertions. NVRTC also builds that and its process id into private names: those are numbered.
    """
    numbers: dict[bytes, int] = {}

    def numbered(name: re.Match[bytes]) -> bytes:
        if not _PRIVATE.search(name[0]):
            return name[0]
        return b"\1%d" % numbers.setdefault(name[0], len(numbers))  # No PTX can spell this.

    code = _STRING_BYTES.sub(rb"\1", _DEBUG_BYTES.sub(b"", _SOURCE_PATH.sub(rb'\1""', ptx)))
    digest = hashlib.sha256(_MANGLED_NAME.sub(numbered, code)).hexdigest()
    return {name: f"{digest}:{numbers.get(name.encode(), name)}" for name in kernels}


def _language(name: str, has_struct: bool, markers: set[bytes]) -> str:
    for language in LANGUAGES.values():
        symbols = language.symbols
        if symbols.generated.match(name) or (has_struct and symbols.generated_marker in markers):
            return language.name
    return CUDA_CPP


def _library_work(name: str, has_struct: bool, markers: set[bytes]) -> LibraryWork | None:
    for symbols in (language.symbols for language in LANGUAGES.values()):
        # A student's kernel on plain pointers may have a library's kind of name, like `cupy_add`.
        if symbols.arrays_are_structs and not has_struct:
            continue
        if symbols.housekeeping.match(name):
            return "housekeeping"
        if symbols.routine.match(name) or symbols.routine_marker in markers:
            return "routine"
    return None


def reorders_axes(name: str, layout: Sequence[Parameter], arguments: bytes) -> bool:
    """Whether a launch of the housekeeping kernel `name` transposes what it copies."""
    symbols = next(it.symbols for it in LANGUAGES.values() if it.symbols.housekeeping.match(name))
    if symbols.array_header_words is None:
        return False
    if symbols.arrays_are_structs:
        spans = [(each.offset, each.offset + each.size) for each in layout[:2]]
    else:
        half = len(layout) // 2 * _WORD
        spans = [(0, half), (half, 2 * half)]
    header = symbols.array_header_words * _WORD
    arrays = [_axes(arguments[start + header : end]) for start, end in spans]
    if len(arrays) < 2 or [size for size, _ in arrays[0]] != [size for size, _ in arrays[1]]:
        return False
    strides = [
        (abs(one), abs(other))
        for (extent, one), (_, other) in zip(*arrays, strict=True)
        if extent > 1 and one and other
    ]
    return sorted(strides) != sorted(strides, key=lambda pair: pair[::-1])


def _axes(packed: bytes) -> list[tuple[int, int]]:
    """The extent and the stride of each axis."""
    count = len(packed) // (2 * _WORD)
    words = struct.unpack_from(f"<{2 * count}q", packed)
    return list(zip(words[:count], words[count:], strict=True))
