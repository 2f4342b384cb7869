"""The skeletons of programs in CUDA C++, where layout means nothing and braces mark functions."""

import re
from collections import Counter
from collections.abc import Iterator

from warpgrade.cpp_text import only_code
from warpgrade.report.cohort.similarity import MAX_CHARACTERS, Statement, skeleton_of

_KEPT_WORDS = re.compile(
    r"if|else|for|while|do|switch|case|break|continue|return|sizeof|struct|template|void|int|float"
    r"|double|dim3|min|max|threadIdx|blockIdx|blockDim|gridDim|(?:__|atomic[A-Z]|cuda[A-Z])\w*"
)
# A copier can add or drop these at no risk.
_OPTIONAL_WORDS = frozenset(
    {"const", "constexpr", "static", "inline", "extern", "__restrict__", "__forceinline__"}
)
_DIRECTIVE = re.compile(r"^[ \t]*+#(?:\\\n|[^\n])*+", re.MULTILINE)
_TOKEN = re.compile(r"(?P<axis>\.[xyzw]\b)|(?P<word>[^\W\d]\w*)|\d[\w.]*|\S")


class CppSkeletons:
    def __init__(self, starter: str) -> None:
        self._given = Counter(statement for statement, _ in _statements(starter))

    def of(self, source: str) -> str:
        """One character for each token of the statements that the starter did not give."""
        given = self._given.copy()
        blocks: dict[int, list[str]] = {}
        for statement, block in _statements(source):
            if given[statement]:
                given[statement] -= 1
            else:
                blocks.setdefault(block, []).extend(statement)
        return skeleton_of(blocks.values())


def _statements(source: str) -> Iterator[tuple[Statement, int]]:
    """Yield each statement's tokens, and the number of the function or declaration that has it."""
    tokens: list[str] = []
    depth = block = 0
    for match in _TOKEN.finditer(_DIRECTIVE.sub("", only_code(source[:MAX_CHARACTERS]))):
        token = match[0]
        if token in (";", "{", "}"):
            if tokens:
                yield tuple(tokens), block
            tokens, depth = [], max(depth + (token == "{") - (token == "}"), 0)
            block += not depth
        elif token not in _OPTIONAL_WORDS:
            tokens.append("name" if match["word"] and not _KEPT_WORDS.fullmatch(token) else token)
