"""Edits the PTX that Triton writes: its name and lines for any device, and marks for checking."""

import re

from warpgrade.languages.triton import KERNEL_PREFIX

_INLINE_ASSEMBLY = re.compile(r"// begin inline asm.*?// end inline asm", re.DOTALL)
_LOCATION = re.compile(r"^\t\.loc\t.*\n", re.MULTILINE)
_COMMENT = re.compile(r"^([^\"\n]*?)[ \t]*//.*", re.MULTILINE)
_UNUSED_SECTIONS = re.compile(r"\t\.section\t\.debug_(?:abbrev|info|loc|ranges)\s*\{[^{}]*\}\n")
# Triton clears the registers with literals, where it would copy `other` from registers.
_LOAD_WITHOUT_OTHER = re.compile(
    rb"(?:\tmov\.u\d+ %\w+, 0x0;\n)+"
    rb"\t@(?P<mask>%p\d+) ld\.(?:volatile\.)?global\S* \{ (?P<results>[^}]*) \}.*\n"
)


def for_device(ptx: str, name: str) -> bytes:
    """The result holds no file's path but in `.file`, so its digest is the same in any folder."""
    # LLVM counts each line of inline assembly as a further line of the source.
    ptx = _INLINE_ASSEMBLY.sub(lambda block: _LOCATION.sub("", block[0]), ptx)
    ptx = _UNUSED_SECTIONS.sub("", _COMMENT.sub(r"\1", ptx))
    return ptx.replace(f".entry {name}(", f".entry {KERNEL_PREFIX}{name}(").encode()


def checked_build(ptx: bytes) -> bytes:
    """Mark the lanes that each masked load with no `other` leaves out. Empty if there are none."""

    def marked(load: re.Match[bytes]) -> bytes:
        registers = load["results"].replace(b",", b"")
        return b"%s\t// @masked %s %s\n" % (load[0], load["mask"], registers)

    checked, count = _LOAD_WITHOUT_OTHER.subn(marked, ptx)
    return checked if count else b""
