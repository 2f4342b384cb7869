"""The source files in a folder or a zip. Nothing is ever unpacked onto the disk."""

import functools
import os
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from warpgrade.cpp_text import headers_beside
from warpgrade.submission.sources import is_cuda, is_source, refuse, refuse_format

MAX_FILES = 500
MAX_BYTES = 128 * 2**20
"""The limit on all source files and notebooks together, saved plots included."""
MAX_ZIP_INDEX_BYTES = 32 * 2**20
"""Enough to list some 200,000 files, as a zip with a virtual environment in it may."""

Member = tuple[str, Callable[[], IO[bytes]]]

_IGNORED_FOLDERS = {"__MACOSX", "__pycache__", "site-packages", "node_modules", "venv"}
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    ValueError,
    IndexError,
    OverflowError,
    OSError,
    struct.error,
)


def read_files(path: Path) -> dict[str, bytes]:
    if path.is_dir():
        return gather(members_of_folder(path), path.name)
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) in (b"PK\3\4", b"PK\5\6"):
                return read_zip(file, path.name)
    return gather(((it.name, _opener(it)) for it in with_headers(path)), path.name)


def with_headers(file: Path) -> list[Path]:
    """A file that is handed in alone, and then the headers beside it that it needs."""
    return [file, *headers_beside(file)] if is_cuda(file.name) and file.is_file() else [file]


def members_of_folder(root: Path) -> Iterator[Member]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = sorted(name for name in subfolders if not is_clutter(name))
        for path in (Path(folder, name) for name in sorted(names)):
            relative = path.relative_to(root).as_posix()
            # A link could lead to the reference solution, or to another student's work.
            if is_wanted(relative) and path.is_file() and not path.is_symlink():
                yield relative, _opener(path)


def _opener(path: Path) -> Callable[[], IO[bytes]]:
    return lambda: path.open("rb")


class _IndexLimitedFile:
    """Rejects a huge zip index, which `ZipFile` would read in one call and parse in full."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.is_indexed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if size > MAX_ZIP_INDEX_BYTES and not self.is_indexed:
            refuse("The zip lists too many files. Make it again with only your own code.")
        return self._file.read(size)


def read_zip(file: IO[bytes], handed_in: str) -> dict[str, bytes]:
    try:
        zipped = _IndexLimitedFile(file)
        with zipfile.ZipFile(cast(IO[bytes], zipped)) as archive:
            zipped.is_indexed = True
            if "word/document.xml" in archive.namelist():
                refuse_format(handed_in, "a Word document")
            return gather(_in_zip(archive, handed_in), handed_in)
    except (*ZIP_ERRORS, NotImplementedError) as error:
        refuse(f"{handed_in} is a damaged zip file ({error}). Make it again.")


def _in_zip(archive: zipfile.ZipFile, handed_in: str) -> Iterator[Member]:
    for entry in sorted(archive.infolist(), key=lambda entry: entry.filename):
        name = PurePosixPath(entry.filename.replace("\\", "/"))
        if ".." in name.parts or (re.match(r"/|\w:/", str(name)) and not entry.is_dir()):
            refuse(f"{handed_in} would unpack outside its folder: it holds {entry.filename}.")
        if entry.is_dir() or not is_wanted(str(name)):
            continue
        if entry.flag_bits & 1:
            refuse(f"{handed_in} is protected by a password. Make it again without one.")
        # Only these two can be read a bounded piece at a time.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            refuse(f"{handed_in} uses an unusual compression. Make it again with the default one.")
        yield str(name), functools.partial(archive.open, entry)


def gather(members: Iterable[Member], handed_in: str) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    room = MAX_BYTES
    for count, (name, open_member) in enumerate(members):
        if count == MAX_FILES:
            refuse(f"{handed_in} holds more than {MAX_FILES} source files.")
        with open_member() as member:
            data = member.read(room + 1)
        room -= len(data)
        if room < 0:
            refuse(f"{handed_in} comes to more than the {MAX_BYTES >> 20} MiB allowed.")
        files[name.encode(errors="replace").decode()] = data
    return files


def is_wanted(name: str) -> bool:
    return is_source(name) and not any(map(is_clutter, name.split("/")))


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _IGNORED_FOLDERS
