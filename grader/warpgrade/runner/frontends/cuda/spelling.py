"""Respells source that nvcc or an editor is content with, and that Clang cannot read."""

import re
from collections.abc import Iterator
from pathlib import Path

from warpgrade.cpp_text import includes
from warpgrade.files import decode_text

# Visual Studio's formatter writes a launch as `kernel << <grid, block >> > (arguments)`.
_LAUNCH = re.compile(
    r"(?<!operator)(?<!operator )<[ \t]*<[ \t]*<([^;]{1,400}?)>[ \t]*>[ \t]*>(?=\s*\()"
)
_MAX_HEADER_BYTES = 2**22


def respelt_files(source: Path) -> Iterator[tuple[Path, str]]:
    """The new text of a source file and of the headers beside it, for those that need one.

    Every line keeps its number.
    """
    waiting, seen = [source], set()
    while waiting:
        path = waiting.pop()
        try:
            if path.resolve() in seen or not path.is_file():
                continue
            seen.add(path.resolve())
            if path != source and path.stat().st_size > _MAX_HEADER_BYTES:
                continue
            data = path.read_bytes()
        except (OSError, ValueError):
            continue  # The compiler reports it.
        text = decode_text(data)
        waiting += (path.parent / name for name in includes(text))
        respelt = _LAUNCH.sub(r"<<<\1>>>", text)
        if respelt != text or b"\0" in data:  # Clang cannot read UTF-16.
            yield path, respelt
