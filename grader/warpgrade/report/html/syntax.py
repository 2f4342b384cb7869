"""Splits source text into tokens for syntax highlighting."""

from collections.abc import Sequence
from dataclasses import dataclass

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers.c_like import CudaLexer
from pygments.lexers.python import PythonLexer

from warpgrade.submission.sources import is_cuda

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
