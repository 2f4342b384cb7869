"""A program's top-level definitions, found in text that need not compile.

With them, a part can be graded although another part's code stops the file from loading.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from warpgrade.cpp_text import only_code
from warpgrade.findings import Place
from warpgrade.submission.sources import is_cuda

_WORD = re.compile(r"[^\W\d]\w*+")
_PYTHON_NOT_CODE = re.compile(
    r"#[^\n]*+|(\"\"\"|''').*?(?:\1|\Z)|\"(?:[^\"\\\n]|\\.)*+\"?|'(?:[^'\\\n]|\\.)*+'?", re.DOTALL
)
_PYTHON_START = re.compile(r"^(?!(?:else|elif|except|finally)\b)[\w@]", re.MULTILINE)
_PYTHON_NAME = re.compile(r"^(?:(?:def|class)\s++(\w++)|(\w++)[^=(\n]*+=)", re.MULTILINE)
_PYTHON_IMPORT = re.compile(r"(?:from|import)\b")
_DIRECTIVE = re.compile(r"^[ \t]*+#(?:\\\n|[^\n])*+", re.MULTILINE)
_CPP_SCOPE = re.compile(r"\s*+(?:namespace\b[\w\s:]*+|extern\s*+)\Z")
_CPP_NAME = re.compile(r"\b(?!__\w+__\b|operator\b)([^\W\d]\w*+)\s*+\(")
_CPP_TYPE = re.compile(r"\b(?:struct|class|union|enum|operator)\b|=")


@dataclass(frozen=True)
class _Block:
    """A top-level statement, with its decorators or its template's head."""

    file: str
    start: int
    end: int
    name: str
    """What it defines, if that can be left out."""
    words: frozenset[str]
    is_fixed: bool = False
    """Whether it stays, and all that it names, whichever part is graded."""


def line_of_definition(file: str, text: str, name: str) -> int | None:
    """The line that names it, in its last definition."""
    code = _code(file, text)
    for block in reversed(list(_blocks(file, text))):
        if block.name == name:
            found = re.compile(rf"\b{re.escape(name)}\b").search(code, block.start)
            return code.count("\n", 0, found.start() if found else block.start) + 1
    return None


def reduced_to(entry: str, files: Mapping[str, str], error: Place) -> dict[str, str]:
    """The files without what `entry` does not need, such as a bare statement with the `error`.

    Every line keeps its number.
    """
    blocks = [block for file, text in files.items() for block in _blocks(file, text)]
    needed = _reached(entry, blocks)
    spare = {block.name for block in blocks if block.name} - needed
    lines = files.get(error.file, "").split("\n")
    start = len("\n".join(lines[: error.line - 1])) + (error.line > 1)
    end = start + len("".join(lines[error.line - 1 : error.line]))

    def has_error(block: _Block) -> bool:
        return block.file == error.file and block.start <= end and start < block.end

    def is_spare(block: _Block) -> bool:
        if block.name or block.is_fixed:
            return block.name in spare
        return has_error(block) or not spare.isdisjoint(block.words)

    characters = {file: list(text) for file, text in files.items()}
    for block in filter(is_spare, blocks):
        characters[block.file][block.start : block.end] = _blank(
            files[block.file][block.start : block.end]
        )
    return {file: "".join(text) for file, text in characters.items()}


def _reached(entry: str, blocks: list[_Block]) -> set[str]:
    uses: dict[str, set[str]] = defaultdict(set)
    for block in blocks:
        uses[entry if block.is_fixed else block.name] |= block.words
    reached, waiting = set[str](), [entry, "ARRAYS"]
    while waiting:
        if (name := waiting.pop()) not in reached:
            reached.add(name)
            waiting += uses.get(name, ())
    return reached


def _blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _code(file: str, text: str) -> str:
    if is_cuda(file):
        return only_code(text)
    return _PYTHON_NOT_CODE.sub(lambda found: _blank(found[0]), text)


def _blocks(file: str, text: str) -> Iterator[_Block]:
    return (_cpp_blocks if is_cuda(file) else _python_blocks)(file, _code(file, text))


def _python_blocks(file: str, code: str) -> Iterator[_Block]:
    starts = [found.start() for found in _PYTHON_START.finditer(code)]
    starts = [
        at for at, last in zip(starts, [-1, *starts], strict=False) if last < 0 or code[last] != "@"
    ]
    for start, end in zip(starts, [*starts[1:], len(code)], strict=False):
        if not _PYTHON_IMPORT.match(code, start):
            named = _PYTHON_NAME.search(code, start, end)
            name = (named[1] or named[2]) if named else ""
            yield _Block(file, start, end, name, frozenset(_WORD.findall(code, start, end)))


def _cpp_blocks(file: str, code: str) -> Iterator[_Block]:
    """Only functions have names. Types, variables and macros always stay."""
    macros = frozenset(_WORD.findall(" ".join(_DIRECTIVE.findall(code))))
    yield _Block(file, 0, 0, "", macros, is_fixed=True)
    code = _DIRECTIVE.sub(lambda found: _blank(found[0]), code)
    start = depth = head_end = 0
    for mark in re.finditer(r"[{};]", code):
        if depth == 0:
            head_end = mark.start()
            if mark[0] == "}" or _CPP_SCOPE.match(code, start, head_end):
                start = mark.end()
                continue
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if depth == 0:
            named = _CPP_NAME.search(code, start, head_end)
            before = re.sub(r"<[^<>]*+>", "", code[start : named.start()]) if named else ""
            name = named[1] if named and not _CPP_TYPE.search(before) else ""
            first = mark.end() - len(code[start : mark.end()].lstrip())
            words = frozenset(_WORD.findall(code, start, mark.end()))
            yield _Block(file, first, mark.end(), name, words, is_fixed=not name)
            start = mark.end()
