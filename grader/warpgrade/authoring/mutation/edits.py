"""Edits of source text that keep every line number, and the mutants that they produce."""

import ast
import itertools
import typing
from dataclasses import dataclass
from typing import Literal

Operator = Literal[
    "drop a barrier", "make an atomic plain", "drop a guard", "swap axes", "shift an index",
    "drop a load's other",
]  # fmt: skip
OPERATORS: tuple[Operator, ...] = typing.get_args(Operator)


@dataclass(frozen=True)
class Edit:
    operator: Operator
    function: str
    start: int
    end: int
    replacement: str
    comment: Literal["#", "//"] = "#"
    """What starts a comment in the language that is edited."""
    may_break_after: bool = True
    """Whether a line may end after the edit. In a Python expression, it needs a backslash."""


@dataclass(frozen=True)
class Signature:
    """Identifies a mutant without a line number, so that edits elsewhere do not change it."""

    function: str
    line: str
    becomes: str
    occurrence: int = 1
    """Tells apart mutants whose other fields are all equal. It counts from 1."""


@dataclass(frozen=True)
class Mutant:
    operator: Operator
    line: int
    signature: Signature
    text: str
    """The whole file."""


class Source:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = text.split("\n")
        self._starts = [0, *itertools.accumulate(len(line) + 1 for line in self._lines)]

    def span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno, node.end_col_offset)

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def after(self, edit: Edit) -> str:
        """The edited text. Removed line breaks are put back, so that line numbers do not change."""
        lost = self.text.count("\n", edit.start, edit.end) - edit.replacement.count("\n")
        replacement = edit.replacement + ("\n" if edit.may_break_after else "\\\n") * lost
        return self.text[: edit.start] + replacement + self.text[edit.end :]

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes of UTF-8."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())
