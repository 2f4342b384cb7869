"""Decodes one saved file as source text, or rejects it with the reason."""

import ast
import codecs
import re
import warnings
from collections.abc import Collection, Mapping
from typing import NoReturn

from warpgrade.exercise.names import AnswerNames
from warpgrade.files import decode_text
from warpgrade.findings import Fault, Finding
from warpgrade.languages import DEFAULT, INCLUDED_SUFFIXES, SUFFIXES
from warpgrade.languages.cuda import CUDA

MAX_SOURCE_BYTES = 4 * 2**20

_MAIN_ENDINGS = (
    *(ending + added for ending in (*SUFFIXES, ".ipynb") for added in ("", ".txt")),
    ".ipynb.json",
)
_SIGNATURES = {
    b"%PDF": "a PDF",
    b"{\\rtf": "a rich text document",
    b"\xd0\xcf\x11\xe0": "a Word document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "a gzip archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"Rar!": "a RAR archive",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}
_CODING = re.compile(r"\A((?:[ \t]*(?:#.*)?\n)?[ \t\f]*#.*?coding[:=][ \t]*)([-\w.]+)")
_CPP_LINE = re.compile(
    r'^[ \t]*+(?:#[ \t]*+include[ \t]*+[<"]|__(?:global|device)__\b'
    r'|extern[ \t]++"C"|void[ \t]++solve\b)',
    re.MULTILINE,
)
_PYTHON_LINE = re.compile(r"^(?:def |import |from [\w.]++ import )|\'\'\'|\"\"\"", re.MULTILINE)
_MAX_PARSED_CHARACTERS = 2**16


def refuse(message: str, file: str | None = None, line: int | None = None) -> NoReturn:
    raise Fault(Finding("compile-error", message, file=file, line=line))


def refuse_format(name: str, kind: str) -> NoReturn:
    refuse(f"{name} is {kind}. Hand in a .py or .cu file, a notebook, or a zip that holds one.")


def refuse_without(wanted: AnswerNames, files: list[str]) -> NoReturn:
    refuse(f"None of these files defines {wanted}: {_listed(files)}.")


def choose_among(defined: Mapping[str, Collection[str]], texts: Mapping[str, str]) -> str:
    """The file that defines the most of the wanted names. Exact copies count as one."""
    for name in sorted({name for names in defined.values() for name in names}):
        rivals = [file for file, names in defined.items() if name in names]
        if len({texts[file] for file in rivals}) > 1:
            listed = _listed(rivals)
            refuse(f"More than one file defines {name}: {listed}. Hand in only one of them.")
    return min(defined, key=lambda file: (-len(defined[file]), len(file)))


def _listed(names: list[str]) -> str:
    return ", ".join(sorted(names)[:10]) + (", ..." if len(names) > 10 else "")


def is_cuda(name: str) -> bool:
    return name.lower().endswith((*INCLUDED_SUFFIXES, f"{CUDA.suffix}.txt"))


def reads_as_cpp(text: str) -> bool:
    """Whether text with no name, or with a wrong one, is C++. Python may hold C++ in a string."""
    if not _CPP_LINE.search(text) or _PYTHON_LINE.search(text):
        return False
    return len(text) > _MAX_PARSED_CHARACTERS or isinstance(parse_python(text), int)


def suffix_for(text: str) -> str:
    """For code that was typed into a cell or a form."""
    return CUDA.suffix if reads_as_cpp(text) else DEFAULT.suffix


def parse_python(source: str) -> ast.Module | int:
    """Return the syntax tree, or else the line number of the syntax error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return getattr(error, "lineno", None) or 1


def is_source(name: str) -> bool:
    return is_cuda(name) or name.lower().endswith(_MAIN_ENDINGS)


def source_text(name: str, data: bytes, *, alone: bool) -> str:
    """Decode a file. Only a file handed in `alone` is rejected for being empty or not text."""
    if alone:
        for signature, kind in _SIGNATURES.items():
            if data.lstrip().startswith(signature):
                refuse_format(name, kind)
    if len(data) > MAX_SOURCE_BYTES:
        refuse(f"{name} is larger than the {MAX_SOURCE_BYTES >> 20} MiB allowed for source code.")
    text = _decode(data)
    if alone and not text.strip():
        refuse(f"{name} is empty. Was it saved before it was handed in?")
    if alone and "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        refuse_format(name, f"not text: line {line} has a NUL byte")
    return text


def _decode(data: bytes) -> str:
    """Decode by the coding comment, if any, then rewrite it to UTF-8, which the runner gets."""
    text = decode_text(data)
    if declared := _CODING.match(text):
        try:
            if not codecs.lookup(declared[2]).name.startswith("utf") and not _is_unicode(data):
                text = decode_text(data.decode(declared[2]).encode())
        except (LookupError, ValueError):
            pass
        text = _CODING.sub(r"\1utf-8", text)
    return text


def _is_unicode(data: bytes) -> bool:
    return b"\0" in data or data.decode(errors="ignore").encode() == data
