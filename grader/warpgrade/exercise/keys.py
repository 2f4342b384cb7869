"""How a key of a spec is declared: once, with its type, default and description."""

import dataclasses
import functools
import typing
from dataclasses import dataclass
from typing import Any, NewType

REQUIRED: Any = dataclasses.MISSING

ByteCount = NewType("ByteCount", int)
"""Written as a number of bytes or with a unit, such as `2 GiB`."""

Extent = NewType("Extent", str)
"""A whole number, the name of a size, or arithmetic on those, such as `n - 1`."""

Formula = NewType("Formula", str)
"""Arithmetic on `ratio`, such as `1.2 / ratio`."""


@dataclass(frozen=True)
class Key:
    name: str
    annotation: Any
    default: Any
    description: str
    minimum: float | None
    """The lower bound on a number, or on each number in a mapping."""
    mistaken_for: tuple[str, ...]
    """Other words that people try for this key. They are rejected, with this key as a hint."""


def key(
    description: str,
    default: Any = REQUIRED,
    *,
    minimum: float | None = None,
    mistaken_for: tuple[str, ...] = (),
) -> Any:
    """Declare a key, as a field of its section's dataclass."""
    details = {"description": description, "minimum": minimum, "mistaken_for": mistaken_for}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, metadata=details)
    return dataclasses.field(default=default, metadata=details)


@functools.cache
def keys_of(section: Any) -> dict[str, Key]:
    annotations = typing.get_type_hints(section)
    return {
        field.name: Key(field.name, annotations[field.name], _default(field), **field.metadata)
        for field in dataclasses.fields(section)
    }


def _default(field: dataclasses.Field[Any]) -> Any:
    return field.default_factory() if callable(field.default_factory) else field.default
