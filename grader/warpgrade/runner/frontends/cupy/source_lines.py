"""Finds where each line of a C++ source came from, and says so with `#line` directives.

By the time it is compiled, a student's string may have been formatted, dedented, joined to others
or set into one of CuPy's templates. So lines are matched by their text, as a diff would.
"""

import ast
import difflib
import functools
import itertools
import json
import re
import sys
import tokenize
import traceback
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from warpgrade.findings import Place
from warpgrade.languages.cupy import CUPY
from warpgrade.protocol.library_mark import LIBRARY_MARK
from warpgrade.runner.student import StudentCode

Origin = tuple[str, int]

_PLACEHOLDER = "{}"
"""Stands for a field of an f-string."""
_GENERATED = "<generated>"
_FIELD = re.compile(r"\$?\{\w*\}|\$\w+|%(?:\(\w+\))?[sdif]\b")
_ROUTINE_MODULE = re.compile(r"cupyx\.(?:scipy|signal)\.|cupy\._(?!core|util|functional)")
"""Leaves out the modules that compile a student's own function, as `fuse` and `vectorize` do."""
_PARTITION = re.compile(r"__global__ void (?:arg)?partition_merge_kernel\(\s*CArray<")
"""An array's own methods leave no frame on the stack, and only these lack CuPy's prefix."""
_MIN_MATCHED_CHARACTERS = 4
_MIN_MATCHED_SHARE = 0.5
# Where a ReductionKernel's template quotes each of the student's expressions, and where it runs.
_REDUCTION_SLOTS = (
    (r"_type_reduce _a = static_cast<_type_reduce>\((.*)\);", r"_type_reduce _a = static_cast"),
    (r"_type_reduce _s = _type_reduce\((.*)\);", r"_type_reduce _s = "),
    (r"#define REDUCE\(a, b\) \((.*)\)", r"_s = REDUCE\(|_REDUCE\(_"),
    (r"#define POST_MAP\(a\) \((.*)\)", r"POST_MAP\(_s\)"),
)


@dataclass(frozen=True)
class Literal:
    """Text in a student's files that could be CUDA C++: a string literal, or a whole C++ file."""

    path: str
    lines: tuple[str, ...]
    numbers: tuple[int, ...]
    """The line number in the file of each of `lines`."""


def literals_of(code: StudentCode, near: Place | None) -> list[Literal]:
    """The student's literals, those closest above `near` first, so that they win a tie."""
    for module in list(sys.modules.values()):
        # Not `getattr`, which would make a lazy module load.
        is_module = issubclass(type(module), ModuleType)
        path = object.__getattribute__(module, "__dict__").get("__file__") if is_module else None
        if isinstance(path, str):
            code.name(path)
    paths = {Path(path).absolute() for path in code.files}
    for folder in {path.parent for path in paths}:
        beside = (path for pattern in ("*.cu", "*/*.cu") for path in folder.glob(pattern))
        paths.update(path for path in beside if code.name(str(path)))

    def distance(literal: Literal) -> tuple[bool, bool, int]:
        if near is None:
            return False, False, 0
        gap = near.line - literal.numbers[0]
        return code.name(literal.path) != near.file, gap < 0, abs(gap)

    return sorted(
        (literal for path in sorted(paths) for literal in _literals_in(path)), key=distance
    )


@functools.cache
def _literals_in(path: Path) -> tuple[Literal, ...]:
    try:
        if path.suffix in CUPY.included_suffixes:
            lines = path.read_text(errors="replace").split("\n")
            return (Literal(str(path), tuple(lines), tuple(range(1, len(lines) + 1))),)
        with tokenize.open(path) as file, warnings.catch_warnings(action="ignore"):
            source = file.read()
            tree = ast.parse(source)
    except (OSError, SyntaxError, ValueError):
        return ()
    physical = source.split("\n")
    return tuple(
        Literal(str(path), tuple(text.split("\n")), _line_numbers(node, text, physical))
        for node, text in _strings(tree)
        if text.strip()
    )


def _strings(node: ast.AST) -> Iterator[tuple[ast.expr, str]]:
    if isinstance(node, ast.JoinedStr):
        parts = (
            str(part.value) if isinstance(part, ast.Constant) else _PLACEHOLDER
            for part in node.values
        )
        yield node, "".join(parts)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node, node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from _strings(child)


def _line_numbers(node: ast.expr, text: str, physical: list[str]) -> tuple[int, ...]:
    lines, last = text.split("\n"), node.end_lineno or node.lineno
    spelling = "\n".join(physical[node.lineno - 1 : last])
    if len(lines) == last - node.lineno + 1 and "\\n" not in spelling:
        return tuple(range(node.lineno, last + 1))
    # Escapes or joined pieces: look for each line in turn, by its start up to any escape or field.
    numbers, cursor, search_from = [], node.lineno, node.lineno
    for line in lines:
        start = line.strip()
        for special in ("{}", '"', "'", "\\", "\t"):
            start = start.partition(special)[0]
        later = (n for n in (*range(search_from, last + 1), cursor) if start in physical[n - 1])
        if start and (found := next(later, None)):
            cursor, search_from = found, found + 1
        numbers.append(cursor)
    return tuple(numbers)


def with_line_directives(source: str, literals: Sequence[Literal]) -> str:
    if _is_in_routine() or _PARTITION.search(source):
        source += f"\n__device__ char {LIBRARY_MARK};\n"
        # A student's whole kernel would match one of CuPy's by lines such as `__syncthreads();`.
        literals = [each for each in literals if "__global__" not in "".join(each.lines)]
    lines = source.split("\n")
    origins = _find_origins(lines, literals) | dict(_find_reduction_origins(lines, literals))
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


def _is_in_routine() -> bool:
    """Whether one of CuPy's routines has asked for this source, and not the program itself."""
    frames = traceback.walk_stack(sys._getframe())
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in frames)
    ours = itertools.takewhile(lambda name: name.startswith(("warpgrade.", "cupy")), modules)
    return any(map(_ROUTINE_MODULE.match, ours))


def _normalise(line: str) -> str:
    """Undo small changes: templates add a semicolon, and `str.format` halves the braces."""
    return re.sub(r"([{}])\1+", r"\1", line.strip().rstrip("; "))


def _find_origins(lines: Sequence[str], literals: Sequence[Literal]) -> dict[int, Origin]:
    normal = [_normalise(line) for line in lines]
    candidates = [(*_align(literal, normal), literal) for literal in literals]
    origins: dict[int, Origin] = {}
    for _, pairs, literal in sorted(candidates, key=lambda candidate: -candidate[0]):
        # Skip a literal whose lines are mostly covered by a better match.
        if sum(index in origins for index in pairs) * 2 <= len(pairs):
            for index, own in pairs.items():
                origins.setdefault(index, (literal.path, literal.numbers[own]))
    return origins


def _align(literal: Literal, lines: Sequence[str]) -> tuple[float, dict[int, int]]:
    """Score how well the literal matches, and map each matched index of `lines` to its own."""
    own = [_normalise(line) for line in literal.lines]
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
    if matched < _MIN_MATCHED_CHARACTERS or (
        share < _MIN_MATCHED_SHARE and "__global__" not in "".join(own)
    ):
        return 0.0, {}
    return matched * share, pairs


def _unformat(own: Sequence[str], lines: Sequence[str]) -> list[str]:
    """Replace each of `lines` that is a filled-in template from `own` with that template."""
    restored, verbatim = list(lines), set(own)
    for template in filter(_FIELD.search, own):
        pieces = _FIELD.split(template)
        if len("".join(pieces).strip()) >= _MIN_MATCHED_CHARACTERS:
            filled = re.compile(".*".join(map(re.escape, pieces)))
            for index, line in enumerate(restored):
                if line not in verbatim and filled.fullmatch(line):
                    restored[index] = template
    return restored


def _find_reduction_origins(
    lines: Sequence[str], literals: Sequence[Literal]
) -> Iterator[tuple[int, Origin]]:
    source = "\n".join(lines)
    for quotation, use in _REDUCTION_SLOTS:
        quoted = re.search(quotation, source)
        literal = next((each for each in literals if quoted and each.lines == (quoted[1],)), None)
        for index, line in enumerate(lines):
            if literal and re.match(use, line.strip()):
                yield index, (literal.path, literal.numbers[0])
