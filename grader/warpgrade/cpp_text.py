"""What the text of a C++ file shows without a compiler. The text is untrusted, so all is linear."""

import re
from collections.abc import Iterator, Sequence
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
_PARAMETERS_AND_BODY = (
    r"\s*+\((?:[^(){};]|\([^(){};]*+\))*+\)\s*+(?:noexcept\s*+|->\s*+void\s*+)?\{"
)
_ON_DEVICE = re.compile(r"__(?:global|device)__[^;{}]*\Z")
_QUALIFIER_CHARACTERS = 120
_INCLUDE = re.compile(r'#[ \t]*+include[ \t]*+"([^"\n]{1,255})"')


def only_code(text: str) -> str:
    """`text` with spaces in place of its comments and strings, so that nothing moves."""
    return _NOT_CODE.sub(_blank, text)


def _blank(found: re.Match[str]) -> str:
    return "\n".join(" " * len(line) for line in found[0].split("\n"))


def defined_functions(
    text: str, names: Sequence[str], on_device_too: bool = False
) -> Iterator[tuple[str, int]]:
    """The name and the number of parameters of each definition of one of `names`.

    A declaration, a call and a comment do not count.
    """
    code = only_code(text) if any(name in text for name in names) else ""
    named = rf"(?<![\w:.])({'|'.join(map(re.escape, names))})"
    for found in re.finditer(named + _PARAMETERS_AND_BODY, code):
        before = max(found.start() - _QUALIFIER_CHARACTERS, 0)
        if on_device_too or not _ON_DEVICE.search(code, before, found.start()):
            yield found[1], found[0].count(",") + 1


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
