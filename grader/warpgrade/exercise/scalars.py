"""Parses single YAML values by the key's declared type, rather than by YAML's guess."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from warpgrade.exercise import extents
from warpgrade.exercise.keys import ByteCount, Extent

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_UNITS = {
    "": 1, "b": 1,
    "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30,
}  # fmt: skip
_LARGEST = 2**53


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
    extents.names_in(text)
    return extents.canonical(text.strip())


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
}
