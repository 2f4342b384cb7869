"""Finds pairs of submissions that are nearly the same, for a person to look at.

It compares skeletons: programs without their names, comments, layout and order of functions, which
are what a copier changes first. One scanner reads both Python and CUDA C++, since a submission
nests one in the other and need not compile. `cpp_skeletons.py` reads files that are all C++.
"""

import heapq
import keyword
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

THRESHOLD = 0.9
"""The least share of two skeletons' tokens that must be in their longest common subsequence."""
MIN_TOKENS = 25
"""Shorter skeletons are not compared, since they can match by chance."""
MAX_PAIRS = 40
COMMON_FROM = 5
"""A submission that resembles this many others may just be the obvious answer."""
MAX_CHARACTERS = 50_000
MAX_TOKENS = 2_000
"""The cost of comparing two programs grows with the product of their lengths."""

Statement = tuple[str, ...]

_KEPT_WORDS = frozenset(keyword.kwlist) | {
    *("range", "min", "max", "int", "float", "double", "void", "const", "unsigned", "do"),
    *("threadIdx", "blockIdx", "blockDim", "gridDim", "atomicAdd"),
}
_TOKEN = re.compile(
    r"""
      (?P<text>   [rbfuRBFU]{0,2} (?P<quotes>\"\"\"|''') (?P<body>.*?) (?:(?P=quotes)|\Z) )
    | (?P<comment>\#[^\n]* | /\*.*?(?:\*/|\Z) | \\\n )
    | (?P<string> [rbfuRBFU]{0,2} (?:"[^"\n]*"|'[^'\n]*') )
    | (?P<word>   \.?[^\W\d]\w* )
    | (?P<number> \d[\w.]* )
    | \n[ \t]* | \S
    """,
    re.VERBOSE | re.DOTALL,
)
# After anything else, two slashes are Python's division.
_C_COMMENT = re.compile(r"(^|[;{}])[ \t]*//.*", re.MULTILINE)
_C_COMMENT_ANYWHERE = re.compile(r"//.*")
_TOP_LEVEL = ("@", "def", "class")


@dataclass(frozen=True)
class Pair:
    first: int
    second: int
    similarity: float
    others: int
    """The number of other submissions that resemble one of the two, whichever has more."""


@dataclass(frozen=True)
class SimilarPairs:
    pairs: list[Pair]
    """The rarest first, since a resemblance that few share is the most telling."""
    total: int
    common: list[int]
    """The submissions that resemble at least `COMMON_FROM` others."""


def compare(skeletons: Sequence[str]) -> SimilarPairs | None:
    """Returns None if RapidFuzz is missing, as it may be on a GPU host with no network."""
    try:
        from rapidfuzz import process
        from rapidfuzz.distance import Indel
    except ImportError:
        return None
    compared = [index for index, text in enumerate(skeletons) if len(text) >= MIN_TOKENS]
    texts = [skeletons[index] for index in compared]
    alike = dict.fromkeys(compared, 0)
    closest: dict[tuple[int, int], float] = {}
    for position, first in enumerate(compared):
        matches = process.extract(
            texts[position],
            texts[position + 1 :],
            scorer=Indel.normalized_similarity,
            score_cutoff=THRESHOLD - 1e-6,
            limit=None,
        )
        # Keep only the closest matches, or a class with one answer would make a million pairs.
        for rank, (_, similarity, offset) in enumerate(matches):
            second = compared[position + 1 + offset]
            alike[first] += 1
            alike[second] += 1
            if rank < COMMON_FROM:
                closest[first, second] = similarity
    pairs = (
        Pair(first, second, similarity, max(alike[first], alike[second]) - 1)
        for (first, second), similarity in closest.items()
    )
    return SimilarPairs(
        heapq.nsmallest(MAX_PAIRS, pairs, key=lambda pair: (pair.others, -pair.similarity)),
        sum(alike.values()) // 2,
        [index for index, count in alike.items() if count >= COMMON_FROM],
    )


class Skeletons:
    def __init__(self, starter: str) -> None:
        self._given = Counter(statement for statement, _ in _statements(starter))

    def of(self, source: str) -> str:
        """One character for each token of the statements that the starter did not give."""
        given = self._given.copy()
        blocks: list[list[str]] = [[]]  # The first gathers what is outside every function.
        block, decorated = blocks[0], False
        for statement, indented in _statements(source):
            defines = not indented and statement[0] in _TOP_LEVEL
            if (defines and not decorated) or "__global__" in statement:
                blocks.append(block := [])
            elif not (defines or indented):
                block = blocks[0]
            decorated = defines and statement[0] == "@"
            if given[statement]:
                given[statement] -= 1
            elif statement[0] not in ("import", "from"):
                block.extend(statement)
        return skeleton_of(blocks)


def skeleton_of(blocks: Iterable[Iterable[str]]) -> str:
    """One character for each token, with the blocks in an order that the program cannot choose."""
    texts = ("".join(map(_symbol, block)) for block in blocks)
    return "".join(sorted(texts, key=lambda text: (-len(text), text)))[:MAX_TOKENS]


def _statements(source: str) -> Iterator[tuple[Statement, bool]]:
    """Yield each statement's tokens, and whether it is indented."""
    tokens: list[str] = []
    depth, indented = 0, False
    for token in _tokens(_C_COMMENT.sub(r"\1", source[:MAX_CHARACTERS]) + "\n"):
        new_line = token.startswith("\n")
        if token in (";", "{", "}") or (new_line and not depth):
            if tokens:
                yield tuple(tokens), indented
            tokens, depth = [], 0
            indented = token != "\n"
        elif not new_line:
            tokens.append(token)
            depth = max(depth + (token in ("(", "[")) - (token in (")", "]")), 0)


def _tokens(source: str) -> Iterator[str]:
    for match in _TOKEN.finditer(source):
        token, kind = match[0], match.lastgroup
        if kind == "text" and ("__global__" in token or "__device__" in token):
            yield ";"
            inner = _tokens(_C_COMMENT_ANYWHERE.sub("", match["body"]))
            yield from (token for token in inner if not token.startswith("\n"))
            yield ";"
        elif kind == "word":
            yield token if token in _KEPT_WORDS or token.startswith((".", "__")) else "name"
        elif kind == "string":
            yield "string"
        elif kind not in ("text", "comment"):
            yield token


def _symbol(token: str) -> str:
    if len(token) == 1 and token.isascii():
        return token
    return chr(0x100 + zlib.crc32(token.encode(errors="replace")) % 0xD000)
