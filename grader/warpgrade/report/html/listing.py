"""The student's files, line by line: highlighted, with each line's cost and findings."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers.c_like import CudaLexer
from pygments.lexers.python import PythonLexer

from warpgrade.findings import Finding, Place
from warpgrade.report.costs import LineCost
from warpgrade.submission.sources import is_cuda
from warpgrade.text import display_line, split_lines

MAX_WHOLE_LINES = 600
"""A longer file shows only its start and the lines near a cost or a finding."""
MAX_PLAIN_FILES = 8
CONTEXT_LINES = 6

_STYLES = (
    (token.Comment.Preproc, "keyword"),
    (token.Comment, "comment"),
    (token.String.Doc, "comment"),
    (token.Keyword, "keyword"),
    (token.Operator.Word, "keyword"),
    (token.Name.Decorator, "keyword"),
    (token.Name.Function, "function"),
)


@dataclass(frozen=True)
class Token:
    text: str
    style: str = ""


def highlight(file: str, lines: Sequence[str]) -> list[list[Token]]:
    """The tokens of each of `lines`. Joining a line's tokens gives the line back."""
    lexer: Lexer = CudaLexer() if is_cuda(file) else PythonLexer()
    rows: list[list[Token]] = [[]]
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join(lines) + "\n"):
        style = next((name for family, name in _STYLES if kind in family), "")
        if "__global__" in text and kind in token.String:
            style = ""  # A RawKernel's source can stand where a docstring would.
        for number, piece in enumerate(text.split("\n")):
            if number:
                rows.append([])
            if piece:
                rows[-1].append(Token(piece, style))
    return rows[: len(lines)]


@dataclass(frozen=True)
class Annotation:
    """A finding shown at a line: its main line, or the other line that it names."""

    number: int
    finding: Finding
    note: str
    is_main: bool


@dataclass(frozen=True)
class Line:
    number: int
    indent: int
    tokens: Sequence[Token]
    cost: LineCost | None
    annotations: Sequence[Annotation]


@dataclass(frozen=True)
class Listing:
    file: str
    lines: tuple[Line, ...]
    length: int
    is_open: bool


def listings(
    sources: Mapping[str, str],
    main: str,
    findings: Sequence[Finding],
    costs: Mapping[Place, LineCost],
) -> list[Listing]:
    """List the main file and those with a cost or finding, then a few others, collapsed."""
    annotations = _annotations(findings)
    marked = {main, *(place.file for place in (*annotations, *costs))}
    files = sorted(sources, key=lambda file: (file != main, file not in marked, file))
    return [
        _listing(file, sources[file], costs, annotations, is_open=file in marked)
        for file in files[: len(marked) + MAX_PLAIN_FILES]
    ]


def _annotations(findings: Sequence[Finding]) -> dict[Place, list[Annotation]]:
    annotations: dict[Place, list[Annotation]] = defaultdict(list)
    for number, finding in enumerate(findings, start=1):
        other_file = finding.other_file or finding.file
        for file, line, note, is_main in (
            (other_file, finding.other_line, finding.other_note, False),
            (finding.file, finding.line, finding.note, True),
        ):
            if file and line:
                annotations[Place(file, line)].append(Annotation(number, finding, note, is_main))
    return annotations


def _listing(
    file: str,
    source: str,
    costs: Mapping[Place, LineCost],
    annotations: Mapping[Place, list[Annotation]],
    *,
    is_open: bool,
) -> Listing:
    marks = [place.line for place in (*annotations, *costs) if place.file == file]
    whole = split_lines(source)
    length = min(len(whole), max([len(split_lines(source.rstrip())), *marks]))
    lines = []
    for run in _runs(_shown(length, marks)):
        texts = [display_line(whole[number - 1]) for number in run]
        for number, text, tokens in zip(run, texts, highlight(file, texts), strict=True):
            place = Place(file, number)
            indent = len(text) - len(text.lstrip(" "))
            lines.append(Line(number, indent, tokens, costs.get(place), annotations.get(place, ())))
    return Listing(file, tuple(lines), length, is_open)


def _shown(length: int, marks: Iterable[int]) -> list[int]:
    if length <= MAX_WHOLE_LINES:
        return list(range(1, length + 1))
    near = {mark + by for mark in (1, *marks) for by in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
    return sorted(number for number in near if 1 <= number <= length)


def _runs(numbers: Sequence[int]) -> list[list[int]]:
    """Split `numbers` into runs of consecutive numbers."""
    groups = itertools.groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in group] for _, group in groups]
