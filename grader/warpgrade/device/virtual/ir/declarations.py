"""What a checked build of C++ says about the student's variables. See `commands.LoadModule`."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from warpgrade.findings import Place

_MARK = re.compile(
    rb"// @variable (\S+) (\w{1,80}) (plain|record|fragment) ([1-9]\d{0,9}) "
    rb"((?:\[\d{1,10}\]){1,8}|-) (\d{1,9}) (\S{1,1000})"
)


@dataclass(frozen=True)
class Declaration:
    name: str
    kind: str
    """Of its elements: "plain" for a number or pointer, "record" for a struct, or "fragment"."""
    itemsize: int
    shape: tuple[int, ...]
    """Empty unless it is an array. The first extent is 0 if the launch gives the size."""
    place: Place | None


def declarations_in(text: bytes) -> dict[str, Declaration]:
    """Each declaration, by its variable's name in the PTX."""
    found = {}
    for groups in _MARK.findall(text):
        symbol, name, kind, itemsize, extents, line, file = (
            group.decode(errors="replace") for group in groups
        )
        shape = tuple(map(int, re.findall(r"\d+", extents)))
        place = Place(unquote(file), int(line)) if int(line) else None
        found[symbol] = Declaration(name, kind, int(itemsize), shape, place)
    return found
