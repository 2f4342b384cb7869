"""The files of a download, be it a folder or a zip, and the types that group them by student."""

import codecs
import contextlib
import os
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from warpgrade.cpp_text import rough_text
from warpgrade.errors import UsageError
from warpgrade.exercise.names import ONLY_SOLVE, AnswerNames
from warpgrade.gradebook.matching import Platform
from warpgrade.languages import DEFAULT
from warpgrade.submission.containers import ZIP_ERRORS, is_clutter
from warpgrade.submission.notebook import is_notebook
from warpgrade.text import printable

_UTF8_FLAG = 0x800
_PEEK_BYTES = 2**20


class Unreadable(Exception):
    """A file cannot be read from the download. Its student gets no score rather than a zero."""


@dataclass(frozen=True, slots=True)
class Entry:
    parts: tuple[str, ...]
    kind: Literal["file", "folder", "link", "escape"]
    index: int = -1
    """The entry's position in a zip, where two entries may have the same name."""

    @property
    def shown(self) -> str:
        return clean_name("/".join(self.parts))


class Archive:
    def __init__(self, path: Path, names: AnswerNames = ONLY_SOLVE) -> None:
        self._names = names
        self.path = path
        self._zip: zipfile.ZipFile | None = None
        if path.is_dir():
            return
        if not path.is_file():
            raise UsageError(f"{path}: there is no such folder or zip.")
        try:
            self._zip = zipfile.ZipFile(path)
        except PermissionError as error:
            raise UsageError(f"{path}: {error.strerror}.") from error
        except (*ZIP_ERRORS, NotImplementedError) as error:
            raise UsageError(
                f"{path} is not a folder or a whole zip ({error}). If it is a download, fetch it "
                "again. For one student's file, use `warpgrade grade`."
            ) from error

    def close(self) -> None:
        if self._zip:
            self._zip.close()

    def entries(self, ignored: Collection[Path] = ()) -> list[Entry]:
        """Every entry in order of name, except clutter and anything at the `ignored` paths."""
        if self._zip:
            found = _in_zip(self._zip)
        else:
            found = _in_folder(self.path.resolve(), {path.resolve() for path in ignored})
        return sorted(found, key=lambda entry: entry.parts)

    @contextlib.contextmanager
    def open(self, entry: Entry) -> Iterator[IO[bytes]]:
        try:
            with self._open(entry) as file:
                yield file
        except (*ZIP_ERRORS, NotImplementedError) as error:
            raise Unreadable(f"{entry.shown} cannot be read from the download: {error}") from error

    def _open(self, entry: Entry) -> IO[bytes]:
        if not self._zip:
            path = self.path.joinpath(*entry.parts)
            return os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb")
        members = self._zip.infolist()
        if entry.index >= len(members) or _parts(members[entry.index]) != entry.parts:
            raise ValueError("it was replaced during the batch")
        member = members[entry.index]
        if member.flag_bits & 1:
            raise ValueError("it is protected by a password, so unpack it first")
        # Only these two methods can be decompressed in pieces of bounded size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("its compression is unusual, so unpack it first")
        return self._zip.open(member)

    def peek(self, entry: Entry) -> bytes:
        """The start of a file, or nothing if it cannot be read."""
        if entry.kind == "file":
            with contextlib.suppress(Unreadable), self.open(entry) as file:
                return file.read(_PEEK_BYTES)
        return b""

    def answers_in(self, data: bytes) -> set[str]:
        """Guess which wanted names a file defines. It works for notebooks, and in any encoding."""
        data, name = data.replace(b"\0", b""), self._names.pattern
        text = data.decode(errors="replace")
        found = re.findall(rf"\b(?:def|class)\s+({name})\b|^({name})\s*=", text, re.MULTILINE)
        if found:
            return {defined or assigned for defined, assigned in found}
        if is_notebook("", data.removeprefix(codecs.BOM_UTF8)):
            on_host = "" if self._names.may_be_kernels else "(?<!__global__ )"
            return set(re.findall(rf"{on_host}void\s++({name})\s*+\([^;{{(]*+\{{", text))
        return self._names.defined_in_cpp(rough_text(data))

    def is_answer(self, entry: Entry) -> bool:
        return bool(self.answers_in(self.peek(entry)))


def clean_name(name: str) -> str:
    """A file's name as one line of printable text, whichever system wrote it."""
    try:
        name.encode()
    except UnicodeEncodeError:
        name = os.fsencode(name).decode("cp1252", errors="replace")
    return " ".join(printable(unicodedata.normalize("NFC", name)).split())


def _is_clutter(name: str) -> bool:
    # A student with only one name is often enrolled with a dot for the other, as in `. Ada`.
    return is_clutter(name) and not name.startswith(". ")


def _in_folder(root: Path, ignored: set[Path]) -> Iterator[Entry]:
    folders = [root]
    while folders:
        folder = folders.pop()
        try:
            found = [item for item in os.scandir(folder) if not _is_clutter(item.name)]
        except OSError as error:
            if folder == root:
                raise UsageError(f"{root}: {error.strerror}.") from error
            # List a placeholder. Reading it fails too, which leaves its student without a score.
            yield Entry((*folder.relative_to(root).parts, f"*{DEFAULT.suffix}"), "file")
            continue
        for item in found:
            path = Path(item.path)
            parts = path.relative_to(root).parts
            if path in ignored:
                continue
            if item.is_symlink():
                yield Entry(parts, "link")
            elif item.is_dir():
                yield Entry(parts, "folder")
                folders.append(path)
            elif item.is_file():
                yield Entry(parts, "file")


def _in_zip(archive: zipfile.ZipFile) -> Iterator[Entry]:
    for index, member in enumerate(archive.infolist()):
        parts = _parts(member)
        if not parts:
            continue
        if ".." in parts or re.match(r"[/\\]|\w:[/\\]", member.filename):
            yield Entry(parts, "escape", index)
        elif not any(map(_is_clutter, parts)):
            yield Entry(parts, "folder" if member.filename[-1] in "/\\" else "file", index)


def _parts(member: zipfile.ZipInfo) -> tuple[str, ...]:
    name = member.filename
    if not member.flag_bits & _UTF8_FLAG:
        # Many tools write UTF-8 without saying so, and Python then reads it as code page 437.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))


@dataclass(frozen=True, slots=True)
class Upload:
    name: str
    """The relative path that the student gave it."""
    entry: Entry


@dataclass(frozen=True, slots=True)
class Student:
    id: str
    name: str
    platform: Platform
    uploads: tuple[Upload, ...]
    """For Canvas, these run from the oldest to the newest."""
    late: bool = False
    note: str = ""


@dataclass(frozen=True, slots=True)
class Item:
    """A file or folder at the top of the download."""

    name: str
    """The name after `clean_name`."""
    file: Entry | None
    """This is None for a folder, whose files are in `inside`."""
    inside: tuple[Upload, ...] = ()

    def uploads(self, file_name: str) -> tuple[Upload, ...]:
        """A folder's files, or else the file itself as `file_name`."""
        return (Upload(file_name, self.file),) if self.file else self.inside


@dataclass(frozen=True)
class Recognised:
    students: list[Student]
    rest: list[Item]
    """The items that do not follow the platform's naming."""
