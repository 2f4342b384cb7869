"""Edits the PTX that Triton writes: its name and lines for any device, and marks for checking."""

import re
from collections.abc import Collection

from warpgrade.languages.triton import KERNEL_PREFIX

_INLINE_ASSEMBLY = re.compile(r"// begin inline asm.*?// end inline asm", re.DOTALL)
_LOCATION = re.compile(r"^\t\.loc\t.*\n", re.MULTILINE)
_COMMENT = re.compile(r"^([^\"\n]*?)[ \t]*//(?! @masked ).*", re.MULTILINE)
_UNUSED_SECTIONS = re.compile(r"\t\.section\t\.debug_(?:abbrev|info|loc|ranges)\s*\{[^{}]*\}\n")
_POSITION = re.compile(r"\.loc\t\d+ (\d+) (\d+)")
_MASKED_LOAD = re.compile(r"\t@(%p\d+) ld\.(?:volatile\.)?global\S* \{ ([^}]*) \}.*\n")
_MARK = re.compile(rb"\t// @masked .*\n")

Position = tuple[int, int]
"""A line and a column."""


def for_device(ptx: str, name: str, without_other: Collection[Position]) -> bytes:
    """Marks the masked loads at these positions. Only `.file` is left to hold any path."""

    def edit(assembly: re.Match[str]) -> str:
        # LLVM counts each line of inline assembly as a further line of the source.
        text, position = _LOCATION.sub("", assembly[0]), _POSITION.search(assembly[0])
        if position and (int(position[1]), int(position[2])) in without_other:
            return _MASKED_LOAD.sub(_marked, text)
        return text

    ptx = _UNUSED_SECTIONS.sub("", _COMMENT.sub(r"\1", _INLINE_ASSEMBLY.sub(edit, ptx)))
    return ptx.replace(f".entry {name}(", f".entry {KERNEL_PREFIX}{name}(").encode()


def _marked(load: re.Match[str]) -> str:
    return f"{load[0]}\t// @masked {load[1]} {load[2].replace(',', '')}\n"


def plain_and_checked(ptx: bytes) -> tuple[bytes, bytes]:
    """The two builds. The checked one has the marks, and is empty if there are none."""
    plain, marks = _MARK.subn(b"", ptx)
    return plain, ptx if marks else b""
