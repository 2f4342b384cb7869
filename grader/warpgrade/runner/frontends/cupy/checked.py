"""Makes the checked build of a raw kernel, by compiling its source once more for a debugger."""

import contextlib
import io
import re
from collections.abc import Mapping
from typing import Any

from cupy._core import core
from cupy.cuda import compiler

from warpgrade.protocol.commands import CPP_MARK
from warpgrade.runner.cpp.nvrtc_checks import with_checks
from warpgrade.runner.student import StudentCode

_TEMPLATE = re.compile(r"\bCUPY_FOR\(|\b_type_reduce\b")
"""In what CuPy generates around the expressions of an elementwise kernel or a reduction."""
_OWN_TEXT = re.compile(r'^\s*#\s*(?:line \d+|include) "', re.MULTILINE)
_USED_UNSET = re.compile(r'^(.*)\((\d+)\): warning #549-D: variable "(\w+)"', re.MULTILINE)
_LINE = re.compile(r'#line (\d+) "(.*)"')
_MAX_BYTES = 2**24


def checked_ptx(
    code: StudentCode, source: str, options: tuple[str, ...], settings: Mapping[str, Any]
) -> bytes:
    """Empty for a library's kernel, and only `CPP_MARK` if the build cannot be made.

    The arguments are those of the plain build, which reports errors.
    """
    if _TEMPLATE.search(source) or not _OWN_TEXT.search(source) or settings.get("to_ltoir"):
        return b""
    if settings.get("use_toolkit_headers"):
        options = core.add_runtime_include_dirs(options)
    if settings.get("use_bundled_headers"):
        options = core.add_cupy_include_dirs(options)
    options = (*(it for it in options if it != "--generate-line-info"), "-ftz=true", "-G")

    def compile_source(text: str, log: io.StringIO | None = None) -> str:
        arch, names = settings.get("arch") or compiler._get_arch(), settings.get("name_expressions")
        ptx, _ = compiler._compile_using_nvrtc_no_warning(
            text, options, arch, "", names, log, cache_in_memory=True
        )
        return bytes(ptx).rstrip(b"\0").decode(errors="replace")

    try:
        ptx = compile_source(source, log := io.StringIO())
        if (pinned := _with_unset_in_memory(source, log.getvalue())) != source:
            with contextlib.suppress(compiler.CompileException):
                ptx = compile_source(pinned)
        return with_checks(ptx, code) if len(ptx) <= _MAX_BYTES else CPP_MARK
    except (compiler.CompileException, LookupError, ValueError):
        return CPP_MARK


def _with_unset_in_memory(source: str, log: str) -> str:
    """Take the address of each variable that NVRTC warns is used before it is set.

    Even for a debugger, it would otherwise replace a sum with such a variable by a constant.
    """
    lines = source.split("\n")
    indices: dict[tuple[str, int], int] = {}
    path, number = "", 1
    for index, line in enumerate(lines):
        if directive := _LINE.match(line):
            path, number = directive[2], int(directive[1])
        else:
            indices[path, number], number = index, number + 1
    for path, used_at, name in _USED_UNSET.findall(log):
        declaration = re.compile(
            rf"(?:^|[;{{}}])\s*(?!return\b)[\w:]+[\s*]+(?:[^;(){{}}]*[\s*,])?{name}\s*(?:,[^;]*)?;"
        )
        for index in range(indices.get((path, int(used_at)), -1), -1, -1):
            if found := declaration.search(line := lines[index]):
                escape = f' asm volatile("" :: "l"(&{name}));'
                lines[index] = line[: found.end()] + escape + line[found.end() :]
                break
    return "\n".join(lines)
