"""Points each line directive of Clang's PTX at the student's own line.

For code that was inlined from a header, Clang's directive names the header, and the calls that led
there are only in the comment after it:

    .loc 3 311 41  // /include/atomics.h:311:41 @[ sum.cu:7:23 ]
"""

import os
import re

from warpgrade.runner.student import StudentCode

_LOCATION = re.compile(rb"^[ \t]*\.loc[ \t][^/\n]*(?:// ([^\n]*))?\n", re.MULTILINE)
_FILE = re.compile(rb"^[ \t]*\.file[ \t][^\n]*\n", re.MULTILINE)
_FRAME = re.compile(rb"(.*?):(\d+)(?::\d+)?(?: \])*")
_PLAIN_BYTE = re.compile(rb"[ !#-\[\]-~]")
_LIBRARY = "library"


def at_student_lines(ptx: bytes, code: StudentCode) -> tuple[bytes, tuple[str, ...]]:
    """Returns the PTX, and the paths of the student's files that it names."""
    numbers = {_LIBRARY: 1}

    def directive(found: re.Match[bytes]) -> bytes:
        frames = filter(None, map(_FRAME.fullmatch, (found[1] or b"").split(b" @[ ")))
        places = [(os.fsdecode(frame[1]), int(frame[2])) for frame in frames]
        own = [(path, line) for path, line in places if code.name(path)]
        for path, line in own or [(_LIBRARY, 1)]:
            if line:  # Line 0 is code that was merged from several lines.
                return b"\t.loc\t%d %d 0\n" % (numbers.setdefault(path, len(numbers) + 1), line)
        return b""

    body = _FILE.sub(b"", _LOCATION.sub(directive, ptx))
    files = (b'\t.file\t%d "%s"\n' % (number, _escaped(path)) for path, number in numbers.items())
    return body + b"".join(files), tuple(numbers)[1:]


def _escaped(path: str) -> bytes:
    characters = (bytes([byte]) for byte in os.fsencode(path))
    return b"".join(it if _PLAIN_BYTE.match(it) else b"\\%03o" % it[0] for it in characters)
