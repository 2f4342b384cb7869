"""Finds where each line of a C++ source came from, and says so with `#line` directives.

By the time it is compiled, a student's string may have been formatted, dedented, joined to others
or set into one of CuPy's templates. So lines are matched by their text, as a diff would.
"""

import difflib
import json
import re
from collections.abc import Iterator, Sequence

from warpgrade.runner.frontends.cupy.literals import Literal

Origin = tuple[str, int]

_GENERATED = "<generated>"
_FIELD = re.compile(r"\$?\{\w*\}|\$\w+|%(?:\(\w+\))?[sdif]\b")
_LEAST_CHARACTERS = 4
_LEAST_SHARE = 0.5
# Where a ReductionKernel's template quotes each of the student's expressions, and where it runs.
_REDUCTION_SLOTS = (
    (r"_type_reduce _a = static_cast<_type_reduce>\((.*)\);", r"_type_reduce _a = static_cast"),
    (r"_type_reduce _s = _type_reduce\((.*)\);", r"_type_reduce _s = "),
    (r"#define REDUCE\(a, b\) \((.*)\)", r"_s = REDUCE\(|_REDUCE\(_"),
    (r"#define POST_MAP\(a\) \((.*)\)", r"POST_MAP\(_s\)"),
)


def with_line_directives(source: str, literals: Sequence[Literal]) -> str:
    lines = source.split("\n")
    origins = _trace(lines, literals) | dict(_trace_reduction(lines, literals))
    if not origins:
        return source
    marked: list[str] = []
    expected: Origin | None = None
    in_comment = False
    for index, line in enumerate(lines):
        origin = origins.get(index, (_GENERATED, index + 1))
        continued = bool(marked) and marked[-1].rstrip().endswith("\\")
        if origin != expected and line.strip() and not (continued or in_comment):
            marked.append(f"#line {origin[1]} {json.dumps(origin[0], ensure_ascii=False)}")
            expected = origin
        marked.append(line)
        expected = (expected[0], expected[1] + 1) if expected else None
        for token in re.findall(r"/\*|\*/", line if in_comment else line.partition("//")[0]):
            in_comment = token == "/*"
    return "\n".join(marked)


def _normal(line: str) -> str:
    """Templates add a semicolon, and `str.format` halves the braces."""
    return re.sub(r"([{}])\1+", r"\1", line.strip().rstrip("; "))


def _trace(lines: Sequence[str], literals: Sequence[Literal]) -> dict[int, Origin]:
    normal = [_normal(line) for line in lines]
    candidates = [(*_align(literal, normal), literal) for literal in literals]
    origins: dict[int, Origin] = {}
    for _, pairs, literal in sorted(candidates, key=lambda candidate: -candidate[0]):
        # One that mostly covers the same lines as a better one is only a look-alike.
        if sum(index in origins for index in pairs) * 2 <= len(pairs):
            for index, own in pairs.items():
                origins.setdefault(index, (literal.path, literal.numbers[own]))
    return origins


def _align(literal: Literal, lines: Sequence[str]) -> tuple[float, dict[int, int]]:
    """How well the literal matches, and the index in it of each of `lines` that it accounts for."""
    own = [_normal(line) for line in literal.lines]
    lines = _unformat(own, lines)
    if set(filter(None, own)).isdisjoint(lines):
        return 0.0, {}
    pairs: dict[int, int] = {}
    matched = 0
    steps = difflib.SequenceMatcher(None, own, lines, autojunk=False).get_opcodes()
    for step, own_start, own_end, start, end in steps:
        if step == "equal":
            matched += sum(map(len, own[own_start:own_end]))
        if own_end - own_start == end - start:
            pairs.update(zip(range(start, end), range(own_start, own_end), strict=True))
    share = matched / sum(map(len, own))
    if matched < _LEAST_CHARACTERS or (share < _LEAST_SHARE and "__global__" not in "".join(own)):
        return 0.0, {}
    return matched * share, pairs


def _unformat(own: Sequence[str], lines: Sequence[str]) -> list[str]:
    """`lines`, with each that fills in a template among `own` turned back into that template."""
    restored, verbatim = list(lines), set(own)
    for template in filter(_FIELD.search, own):
        pieces = _FIELD.split(template)
        if len("".join(pieces).strip()) >= _LEAST_CHARACTERS:
            filled = re.compile(".*".join(map(re.escape, pieces)))
            for index, line in enumerate(restored):
                if line not in verbatim and filled.fullmatch(line):
                    restored[index] = template
    return restored


def _trace_reduction(
    lines: Sequence[str], literals: Sequence[Literal]
) -> Iterator[tuple[int, Origin]]:
    source = "\n".join(lines)
    for quotation, use in _REDUCTION_SLOTS:
        quoted = re.search(quotation, source)
        literal = next((each for each in literals if quoted and each.lines == (quoted[1],)), None)
        for index, line in enumerate(lines):
            if literal and re.match(use, line.strip()):
                yield index, (literal.path, literal.numbers[0])
