"""Gets the student's true lines into every kernel's PTX."""

import os
import warnings
from pathlib import Path
from typing import Any

from numba.cuda import debuginfo, dispatcher, lowering

from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode


def install(code: StudentCode) -> None:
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
        """Generated kernels have no source, and the student did not ask for lines."""
        with warnings.catch_warnings(action="ignore"):
            return original(lower)

    # Numba files all that it inlines itself, as it does a ufunc's body, under the caller's file.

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
