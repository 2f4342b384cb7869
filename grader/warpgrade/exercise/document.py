"""Reads YAML into dataclasses declared with `key`, and reports errors with their lines.

A single value is parsed by its key's declared type, rather than by YAML's guess.
"""

import bisect
import dataclasses
import math
import re
import types
import typing
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

import yaml

from warpgrade.errors import ExerciseError
from warpgrade.exercise.extents import canonical, names_in
from warpgrade.exercise.formula import require_well_formed
from warpgrade.exercise.keys import REQUIRED, ByteCount, Extent, Formula, keys_of
from warpgrade.text import suggestion

KeyPath = tuple[str | int, ...]
_Entries = dict[str, tuple[yaml.Node, int]]
"""Each key's value and line."""

_MERGE = "tag:yaml.org,2002:merge"
_MAX_MERGE_DEPTH = 100
_VALUES_A_CHARACTER, _LEAST_VALUES = 4, 100_000
_LONG_SCALAR = 100
_NULL = "tag:yaml.org,2002:null"
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_UNITS = {
    "": 1, "b": 1,
    "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30,
}  # fmt: skip
_LARGEST = 2**53


class Document:
    """One YAML file. Every error about it starts with the file's name and a line."""

    def __init__(self, text: str, file: str) -> None:
        self._file = file
        self._breaks = [index for index, character in enumerate(text) if character == "\n"]
        self._lines: dict[KeyPath, int] = {(): 1}
        self._mappings: dict[yaml.Node, _Entries] = {}
        self._values_left = _LEAST_VALUES + _VALUES_A_CHARACTER * len(text)
        self._root = self._compose(text.replace("\N{NO-BREAK SPACE}", " "))  # Pasted from the web.

    def read(self, section: Any) -> Any:
        return self._value(self._root, section, ())

    def peek(self, name: str, annotation: Any) -> Any:
        """Read one top-level value without checking the others. None if it is absent."""
        node = self._entries(self._root, ()).get(name)
        return None if node is None else self._value(node, annotation, (name,))

    def has(self, path: KeyPath) -> bool:
        return path in self._lines

    def reject(self, path: KeyPath, reason: str) -> NoReturn:
        self._fail(path, f"{_dotted(path)}: {reason}" if path else reason)

    def require(self, path: KeyPath, section: Any) -> None:
        """Reject the file if it lacks this key of `section`."""
        if not self.has(path):
            description = keys_of(section)[str(path[-1])].description
            self._fail(path, f'missing key "{path[-1]}"{_under(path[:-1])}. {description}')

    def _fail(self, path: KeyPath, message: str) -> NoReturn:
        while path not in self._lines:
            path = path[:-1]
        self._fail_at(self._lines[path], message)

    def _fail_at(self, line: int, message: str) -> NoReturn:
        raise ExerciseError(f"{self._file}:{line}: {message}")

    def _line_at(self, index: int) -> int:
        """The line as an editor counts. YAML also breaks lines at U+0085, U+2028 and U+2029."""
        return bisect.bisect_left(self._breaks, index) + 1

    def _compose(self, text: str) -> yaml.Node:
        try:
            root: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            index, reason = _syntax_problem(error)
            self._fail_at(self._line_at(index), reason)
        except yaml.reader.ReaderError as error:
            line = self._line_at(error.position)
            self._fail_at(line, f"the character U+{error.character:04X} is not allowed in YAML.")
        except (RecursionError, ValueError, OverflowError):
            self._fail_at(1, "this is not valid YAML: it nests too deeply or has a bad escape.")
        if root is None:
            self._fail_at(1, 'the file is empty. A spec starts with "format: 1".')
        return root

    def _value(
        self, node: yaml.Node, annotation: Any, path: KeyPath, minimum: float | None = None
    ) -> Any:
        origin, options = typing.get_origin(annotation), typing.get_args(annotation)
        if origin in (types.UnionType, typing.Union):
            if node.tag == _NULL and types.NoneType in options:
                return None
            chosen = next((item for item in options if _is_shaped_like(node, item)), options[0])
            return self._value(node, chosen, path, minimum)
        if dataclasses.is_dataclass(annotation):
            return self._section(node, annotation, path)
        if origin is dict:
            return {
                name: self._value(item, options[1], (*path, name), minimum)
                for name, item in self._entries(node, path).items()
            }
        if origin is tuple:
            return self._list(node, options[0], path)
        if origin is Literal:
            return self._choice(node, options, path)
        return self._scalar(node, annotation, path, minimum)

    def _section(self, node: yaml.Node, section: Any, path: KeyPath) -> Any:
        keys, entries = keys_of(section), self._entries(node, path)
        for name in entries:
            if name not in keys:
                aliases = {word: key.name for key in keys.values() for word in key.mistaken_for}
                advice = "Put a space after the colon." if ":" in name else ""
                advice = advice or suggestion(name, keys, aliases)
                self._fail((*path, name), f'unknown key "{name}"{_under(path)}. {advice}')
        for key in keys.values():
            if key.default is REQUIRED:
                self.require((*path, key.name), section)
        return section(**{
            name: self._value(item, keys[name].annotation, (*path, name), keys[name].minimum)
            for name, item in entries.items()
        })  # fmt: skip

    def _entries(self, node: yaml.Node, path: KeyPath) -> dict[str, yaml.Node]:
        found = self._merged(node, path, depth=0)
        self._spend(len(found), path)
        self._lines.update(((*path, name), line) for name, (_, line) in found.items())
        return {name: item for name, (item, _) in found.items()}

    def _merged(self, node: yaml.Node, path: KeyPath, depth: int) -> _Entries:
        """A mapping's own entries, and then those that `<<` brings in, the earliest first."""
        if not isinstance(node, yaml.MappingNode):
            self.reject(path, f"expected keys with values, such as a: 1, but found {_found(node)}.")
        if node in self._mappings:
            return self._mappings[node]
        if depth > _MAX_MERGE_DEPTH:
            self.reject(path, "<< goes too deep, or merges keys into themselves.")
        own: _Entries = {}
        sources: list[yaml.Node] = []
        for label, item in node.value:
            line = self._line_at(label.start_mark.index)
            if not isinstance(label, yaml.ScalarNode):
                self._fail_at(line, f"expected a key{_under(path)}, but found {_found(label)}.")
            if label.tag == _MERGE:
                merged = item.value if isinstance(item, yaml.SequenceNode) else [item]
                if not all(isinstance(each, yaml.MappingNode) for each in merged):
                    self._fail_at(line, "<< takes keys with values, as in <<: *name.")
                self._spend(len(merged), path)
                sources += merged
            elif (name := canonical(label.value)) in own:
                first = own[name][1]
                self._fail_at(line, f'repeated key "{name}"{_under(path)}, first on line {first}.')
            else:
                own[name] = item, line
        for source in sources:
            inherited = self._merged(source, path, depth + 1)
            self._spend(len(inherited), path)
            own |= {name: entry for name, entry in inherited.items() if name not in own}
        self._mappings[node] = own
        return own

    def _spend(self, values: int, path: KeyPath) -> None:
        """Keeps the work linear in the file's length, however often aliases repeat a part."""
        self._values_left -= values
        if self._values_left < 0:
            self.reject(path, "aliases repeat too much of the file. Write less, or alias less.")

    def _list(self, node: yaml.Node, annotation: Any, path: KeyPath) -> tuple[Any, ...]:
        if not isinstance(node, yaml.SequenceNode):
            self.reject(path, f"expected a list, such as [a, b], but found {_found(node)}.")
        self._spend(len(node.value), path)
        for index, item in enumerate(node.value):
            self._lines[(*path, index)] = self._line_at(item.start_mark.index)
        return tuple(
            self._value(item, annotation, (*path, index)) for index, item in enumerate(node.value)
        )

    def _choice(self, node: yaml.Node, choices: tuple[str, ...], path: KeyPath) -> str:
        word = node.value if isinstance(node, yaml.ScalarNode) else ""
        if word not in choices:
            self.reject(path, f"cannot be {_found(node)}. {suggestion(word, choices)}")
        return word

    def _scalar(
        self, node: yaml.Node, annotation: Any, path: KeyPath, minimum: float | None
    ) -> Any:
        kind = SCALAR_TYPES[annotation]
        self._spend(len(node.value) // _LONG_SCALAR, path)
        try:
            value = kind.parse(node.value if isinstance(node, yaml.ScalarNode) else "")
        except (ValueError, KeyError):
            colon = annotation is str and isinstance(node, yaml.MappingNode)
            advice = " Put text that has a colon in quotes." if colon else ""
            self.reject(path, f"expected {kind.expected}, but found {_found(node)}.{advice}")
        if minimum is not None and value < minimum:
            self.reject(path, f"expected {minimum:g} or more, but found {node.value}.")
        return value


def _is_shaped_like(node: yaml.Node, annotation: Any) -> bool:
    if isinstance(node, yaml.SequenceNode):
        return typing.get_origin(annotation) is tuple
    return isinstance(node, yaml.MappingNode) and dataclasses.is_dataclass(annotation)


def _syntax_problem(error: yaml.MarkedYAMLError) -> tuple[int, str]:
    problem = error.problem or "it cannot be read"
    # An unclosed bracket or quote is noticed lines later; the context is where it was opened.
    unclosed = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
    mark = (unclosed and error.context_mark) or error.problem_mark
    if "'\\t'" in problem:
        problem = "it has a tab where only spaces will do"
    elif "'`'" in problem:
        problem = "a line or a value starts with `. Remove a code fence, or put the text in quotes"
    elif problem == "mapping values are not allowed here":
        problem = "check the indentation, and put text that has a colon in quotes"
    return (mark.index if mark else 0), f"this is not valid YAML: {problem}."


def _dotted(path: KeyPath) -> str:
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path)[1:]


def _under(path: KeyPath) -> str:
    return f" under {_dotted(path)}" if path else ""


def _found(node: yaml.Node) -> str:
    if isinstance(node, yaml.ScalarNode):
        return f'"{node.value[:60]}"' if node.value else "nothing"
    return "a list" if isinstance(node, yaml.SequenceNode) else "keys with values"


@dataclass(frozen=True)
class ScalarType:
    expected: str
    parse: Callable[[str], Any]
    """Raises `ValueError` or `KeyError` for text that is not of this type."""


def _number(text: str) -> float:
    number = float(text)
    if not math.isfinite(number) or abs(number) > _LARGEST:
        raise ValueError(text)
    return number


def _whole(text: str) -> int:
    number = _number(text)
    if not number.is_integer():
        raise ValueError(text)
    return int(number)


def _byte_count(text: str) -> int:
    number, unit = re.split(r"(?<![a-z])(?=[a-z]*\Z)", text.strip().lower(), maxsplit=1)
    return int(_number(str(_number(number) * _UNITS[unit])))


def _extent(text: str) -> str:
    names_in(text)  # Raises if it is malformed.
    return canonical(text.strip())


def _formula(text: str) -> str:
    require_well_formed(text)
    return text.strip()


def _text(text: str) -> str:
    if not text.strip():
        raise ValueError(text)
    return text.strip()


SCALAR_TYPES: dict[Any, ScalarType] = {
    str: ScalarType("some text", _text),
    bool: ScalarType("true or false", lambda text: _BOOLEANS[text.lower()]),
    int: ScalarType("a whole number", _whole),
    float: ScalarType("a number", _number),
    ByteCount: ScalarType("a size such as 512 MiB or 2 GiB", _byte_count),
    Extent: ScalarType("a whole number, a name, or arithmetic with + - * //", _extent),
    Formula: ScalarType(
        "a formula in ratio, with + - * / **, min, max, log, log2, log10, sqrt and if-else",
        _formula,
    ),
}
