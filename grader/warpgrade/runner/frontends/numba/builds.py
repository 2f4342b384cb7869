"""Makes Numba load PTX in place of a cubin, with line numbers, as a plain and a checked build.

Numba's front end runs once and leaves index markers in the IR. All of Numba's own uses of the IR
see it with the markers stripped; only the checked build keeps them.
"""

import functools
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from cuda.core import ObjectCode
from llvmlite import ir
from numba.cuda import cgutils, codegen, debuginfo, dispatcher, lowering, types
from numba.cuda.cudadrv import driver
from numba.cuda.np import arrayobj

from warpgrade.runner.driver import Forwarder
from warpgrade.runner.driver.handles import Build
from warpgrade.runner.driver.kernels import with_register_cap
from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

# The linker rejects a mix of modules that merely "warn" (2) and that "require" (1) this flag.
_DEBUG_VERSION = re.compile(r'i32 2(?=, !"Debug Info Version")')

_MARKER = re.compile(r'^.*asm sideeffect "// @index .*\n', re.MULTILINE)
_INDEX = ir.IntType(64)
_UNKNOWN = "?"
_MAX_DEFINITIONS_FOLLOWED = 12


# The two builds


def load_ptx(gpu: Forwarder) -> None:
    @wraps(codegen.CUDACodeLibrary, "get_cufunc")
    def load_both_builds(original: Any, library: Any) -> Any:
        if gpu.current_device in library._cufunc_cache:
            return original(library)
        with gpu.code.timesheet.compiling():
            checked = _checked_ptx(library) if gpu.runs_checked_builds else b""
            with gpu.building(Build(checked)):
                return original(library)

    codegen.CUDACodeLibrary.llvm_strs = property(_plain_ir)
    codegen.CUDACodeLibrary.get_cubin = _ptx_object
    driver.Function = _LazyFunction


def _marked_ir(library: Any) -> list[str]:
    if "_marked_ir" not in vars(library):
        # Numba keeps these in a set. In a fixed order, every process builds the same PTX. A caller,
        # which has more modules, comes first: the linker drops a function that nothing has called.
        ordered = sorted((-len(part.modules), str(part._module)) for part in _parts(library))
        library._marked_ir = [_DEBUG_VERSION.sub("i32 1", text) for _, text in ordered]
    return list(library._marked_ir)


def _parts(library: Any) -> set[Any]:
    """A library and all that it links, except those that have no IR of their own."""
    if not library.modules:
        return set()
    return {library}.union(*map(_parts, library._linking_libraries))


def _plain_ir(library: Any) -> Any:
    if library._llvm_strs is None:
        library._llvm_strs = [_MARKER.sub("", text) for text in _marked_ir(library)]
    return library._llvm_strs


def _checked_ptx(library: Any) -> bytes:
    if _marked_ir(library) == library.llvm_strs:
        return b""
    if "_checked_ptx" in vars(library):  # It is being loaded on a second device.
        return bytes(library._checked_ptx)
    # Not `copy.copy`, which would go through the library's own pickling.
    marked_library = object.__new__(type(library))
    vars(marked_library).update(vars(library))
    marked_library._llvm_strs = _marked_ir(library)
    marked_library._ptx_cache, marked_library._ltoir_cache = {}, {}
    library._checked_ptx = checked = _ptx(marked_library)
    return checked


def _ptx_object(library: Any, cc: Any = None) -> Any:
    return ObjectCode.from_ptx(with_register_cap(_ptx(library, cc), library._max_registers))


def _ptx(library: Any, cc: Any = None) -> bytes:
    cc = library._ensure_cc(cc)
    if not library._linking_files:
        # Numba has compiled this already, to search it for library calls.
        return bytes(library.get_asm_str(cc).encode())
    linker = driver._Linker(max_registers=library._max_registers, lineinfo=True, cc=cc, lto=True)
    # The device runtime cannot be linked into PTX, so its calls are left for the device to resolve.
    library.needs_cudadevrt = False
    files = library._linking_files  # Also a set, of paths and of named pieces of code.
    library._linking_files = sorted(files, key=lambda file: str(getattr(file, "name", file)))
    try:
        library._link_all(linker, cc)
    finally:
        library._linking_files = files
    return bytes(linker.get_linked_ptx()).rstrip(b"\0")


class _LazyFunction(driver.CudaPythonFunction):  # type: ignore[misc]
    """Reads attributes on demand. Numba's class does so at once, which assembles the module."""

    def __init__(self, module: Any, kernel: Any, name: str) -> None:
        self.module, self.kernel, self.handle, self.name = module, kernel, kernel.handle, name

    @functools.cached_property
    def attrs(self) -> Any:
        return driver.CudaPythonFunction(self.module, self.kernel, self.name).attrs


# Line numbers


def add_line_info(code: StudentCode) -> None:
    """Put the student's own file and line numbers into every kernel's PTX."""

    @wraps(dispatcher, "compile_cuda")
    def compile_with_lines(original: Any, function: Any, *arguments: Any, **options: Any) -> Any:
        # A library's device function gets no lines, so once inlined it counts as the calling line.
        is_kernel = "lto" in options
        if is_kernel or options["debug"] or code.name(function.__code__.co_filename):
            options["lineinfo"] = True
        # Full debug information would split the kernel into one PTX module for each function.
        options["nvvm_options"].pop("g", None)
        return original(function, *arguments, **options)

    @wraps(lowering.BaseLower, "_compute_def_location")
    def quietly(original: Any, lower: Any) -> Any:
        """Hide the warning that a generated kernel has no source for its line information."""
        with warnings.catch_warnings(action="ignore"):
            return original(lower)

    # Numba attributes code that it inlines itself, such as a ufunc's body, to the caller's file.

    @wraps(lowering.Lower, "lower_inst")
    def note_source(original: Any, lower: Any, statement: Any) -> Any:
        source, caller = statement.loc, lower.func_ir.loc
        if code.name(source.filename):
            inlined = source.filename != caller.filename or source.line < caller.line
            lower.debuginfo.student_source = source if inlined else None
        elif code.name(caller.filename):
            lower.debuginfo.student_source = getattr(lower.debuginfo, "latest_source", None)
        else:
            lower.debuginfo.student_source = None
        lower.debuginfo.latest_source = lower.debuginfo.student_source or source
        return original(lower, statement)

    @wraps(debuginfo.DIBuilder, "_di_location")
    def locate(original: Any, builder: Any, line: int) -> Any:
        source = getattr(builder, "student_source", None)
        if source is None:
            return original(builder, line)
        add, path = builder.module.add_debug_info, Path(os.path.abspath(source.filename))  # noqa: PTH100
        file = add("DIFile", {"directory": str(path.parent), "filename": path.name})
        block = {"scope": builder.subprograms[-1], "file": file, "discriminator": 0}
        scope = add("DILexicalBlockFile", block)
        return add("DILocation", {"line": source.line, "column": 1, "scope": scope})


# Index markers


def add_index_markers(code: StudentCode) -> None:
    """Mark each indexing in a student's kernel with the array's name, the index and the extent.

    A marker is a PTX comment in side-effecting inline assembly. It also stops the optimiser from
    moving or dropping the accesses around it, which would hide the student's fault.
    """
    # Lowering one function may compile another. Numba's compiler lock keeps other threads out.
    statements: list[tuple[Any, Any]] = []

    def mark(builder: Any, axes: Sequence[tuple[Any, Any]]) -> None:
        if axes and statements:
            function, statement = statements[-1]
            if code.name(statement.loc.filename):
                _emit_marker(builder, _array_name(function, statement), axes)

    @wraps(lowering.Lower, "lower_inst")
    def lower_statement(original: Any, lower: Any, statement: Any) -> Any:
        statements.append((lower.func_ir, statement))
        try:
            return original(lower, statement)
        finally:
            statements.pop()

    @wraps(arrayobj, "basic_indexing")
    def subscript(
        original: Any, context: Any, builder: Any, kind: Any, array: Any, *index: Any, **rest: Any
    ) -> Any:
        result = original(context, builder, kind, array, *index, **rest)
        extents = cgutils.unpack_tuple(builder, array.shape, kind.ndim)
        mark(builder, list(_integer_axes(context, builder, extents, *index[:2])))
        return result

    @wraps(cgutils, "get_item_pointer")
    def element(
        original: Any, context: Any, builder: Any, kind: Any, array: Any, indices: Any, **rest: Any
    ) -> Any:
        # Only atomics and cache hints leave the wrapping of negative indices to this function.
        if rest.get("wraparound"):
            extents = cgutils.unpack_tuple(builder, array.shape, kind.ndim)
            mark(builder, list(_integer_axes(context, builder, extents, None, indices)))
        return original(context, builder, kind, array, indices, **rest)


def _integer_axes(
    context: Any, builder: Any, extents: Sequence[Any], kinds: Any, indices: Sequence[Any]
) -> Iterator[tuple[Any, Any]]:
    """Each integer index, wrapped if it is negative, with the extent of its axis."""
    kinds = kinds or [types.intp] * len(indices)
    explicit = sum(isinstance(kind, types.Integer | types.SliceType) for kind in kinds)
    axis = 0
    for kind, index in zip(kinds, indices, strict=True):
        if isinstance(kind, types.Integer):
            extent = extents[axis]
            yield arrayobj.fix_integer_index(context, builder, kind, index, extent), extent
        if kind is types.ellipsis:
            axis += len(extents) - explicit
        elif isinstance(kind, types.Integer | types.SliceType):
            axis += 1


def _emit_marker(builder: Any, name: str, axes: Sequence[tuple[Any, Any]]) -> None:
    operands = [value for axis in axes for value in axis]
    places = " ".join(f"${number}" for number in range(len(operands)))
    builder.asm(
        ir.FunctionType(ir.VoidType(), [_INDEX] * len(operands)),
        f"// @index {name if name.isascii() else _UNKNOWN} {places}",
        "nl," * len(operands) + "~{memory}",
        operands,
        side_effect=True,
    )


def _array_name(function: Any, statement: Any) -> str:
    """The name of the array that a load, a store or an atomic indexes."""
    if hasattr(statement, "index"):
        return _source_name(function, statement.target)
    expression = getattr(statement, "value", None)
    operation = getattr(expression, "op", None)
    if operation in ("getitem", "static_getitem"):
        return _source_name(function, statement.value.value)
    if operation == "call" and statement.value.args:
        return _source_name(function, statement.value.args[0])
    return _UNKNOWN


def _source_name(function: Any, value: Any) -> str:
    """Follow temporaries back to a name. IR classes are compared by name: Numba has two of each."""
    suffix = ""
    for _ in range(_MAX_DEFINITIONS_FOLLOWED):
        kind = type(value).__name__
        if kind in ("Var", "Global", "FreeVar"):
            name = value.name.partition(".")[0]
            if name.isidentifier():
                return str(name) + suffix
            definitions = function._definitions.get(value.name, ())
            value = definitions[0] if len(definitions) == 1 else None
        elif kind == "Expr" and value.op in ("getitem", "static_getitem"):
            value, suffix = value.value, f"[...]{suffix}"
        elif kind == "Expr" and value.op == "getattr":
            value, suffix = value.value, f".{value.attr}{suffix}"
    return _UNKNOWN
