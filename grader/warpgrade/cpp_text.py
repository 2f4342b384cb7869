"""What the text of a C++ file shows without a compiler. The text is untrusted, so all is linear."""

import re
from collections.abc import Iterator
from pathlib import Path

HEADER_SUFFIXES = (".cuh", ".h", ".hpp", ".inl")

_MAX_HEADERS = 100
_MAX_SCANNED_BYTES = 2**20
# Each alternative also matches when it is never closed, or the rest would be scanned again.
_NOT_CODE = re.compile(
    r"""
      (?P<comment> //(?:\\\n|[^\n])*+ | /\*.*?(?:\*/|\Z) )
    | \bR"(?P<mark>\w{0,16})\(.*?(?:\)(?P=mark)"|\Z)
    | "(?:[^"\\\n]|\\.)*+"?
    | '(?:[^'\\\n]|\\.)'
    """,
    re.VERBOSE | re.DOTALL,
)
_DEFINES_SOLVE = re.compile(
    r"(?<![\w:.])solve\s*+\((?:[^(){};]|\([^(){};]*+\))*+\)\s*+(?:noexcept\s*+|->\s*+void\s*+)?\{"
)
_ON_DEVICE = re.compile(r"__(?:global|device)__[^;{}]*\Z")
_QUALIFIER_CHARACTERS = 120
_INCLUDE = re.compile(r'#[ \t]*+include[ \t]*+"([^"\n]{1,255})"')


def only_code(text: str) -> str:
    """`text` with spaces in place of its comments and strings, so that nothing moves."""
    return _NOT_CODE.sub(_blank, text)


def _blank(found: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in found[0].split("\n"))


def defines_host_solve(text: str) -> bool:
    """A declaration, a call, a comment and a kernel of that name do not count."""
    return any(_host_solves(text))


def solve_parameter_counts(text: str) -> set[int]:
    """Of each `solve` that is defined on the host."""
    return {head.count(",") + 1 for head in _host_solves(text)}


def _host_solves(text: str) -> Iterator[str]:
    code = only_code(text) if "solve" in text else ""
    for found in _DEFINES_SOLVE.finditer(code):
        if not _ON_DEVICE.search(
            code, max(found.start() - _QUALIFIER_CHARACTERS, 0), found.start()
        ):
            yield found[0]


def includes(text: str) -> list[str]:
    """The files that `text` includes in quotes, each once."""
    code = _NOT_CODE.sub(lambda found: " " if found["comment"] else found[0], text)
    return list(dict.fromkeys(_INCLUDE.findall(code)))


def rough_text(data: bytes) -> str:
    """Enough to find ASCII words in any encoding, without the cost of detecting which."""
    return data[:_MAX_SCANNED_BYTES].replace(b"\0", b"").decode(errors="replace")


def headers_beside(source: Path) -> list[Path]:
    """The headers in the folder of `source` that it includes, itself or through one another.

    A link, another folder or a `.cu` file could be a solution or another student's work.
    """
    files = [source]
    for file in files:
        with file.open("rb") as opened:
            names = includes(rough_text(opened.read(_MAX_SCANNED_BYTES)))
        for name in (name.removeprefix("./") for name in names[:_MAX_HEADERS]):
            header = source.parent / name
            is_wanted = "/" not in name and name.lower().endswith(HEADER_SUFFIXES)
            is_new = header not in files and len(files) <= _MAX_HEADERS
            if is_wanted and is_new and _is_plain_file(header):
                files.append(header)
    return files[1:]


def _is_plain_file(path: Path) -> bool:
    try:
        return path.is_file() and not path.is_symlink()
    except OSError:  # Such as a name that is too long.
        return False
