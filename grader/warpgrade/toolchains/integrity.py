"""Notices damage to an installed toolchain, from a record of what each of its folders held."""

import json
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpgrade.files import write_atomically

_RECORD = "contents.json"
_CHUNK_BYTES = 2**20


@dataclass(frozen=True)
class Contents:
    root: Path
    """Where the record is kept."""
    folders: tuple[Path, ...]

    def record(self) -> None:
        """Record the folders as they are now, which must be right."""
        record = {it.name: {"sizes": _sizes(it), "checksum": _checksum(it)} for it in self.folders}
        write_atomically(self.root / _RECORD, json.dumps(record).encode())

    @property
    def is_recorded(self) -> bool:
        return self._read_record().keys() >= {it.name for it in self.folders}

    def damaged(self, *, by_size: bool = False) -> list[Path]:
        """The folders that have changed. `by_size` is quicker, and misses replaced bytes."""
        key, measure = ("sizes", _sizes) if by_size else ("checksum", _checksum)
        record = self._read_record()

        def has_changed(folder: Path) -> bool:
            try:
                return measure(folder) != record[folder.name][key]
            except OSError:
                return True

        return [it for it in self.folders if it.name in record and has_changed(it)]

    def _read_record(self) -> dict[str, dict[str, int]]:
        try:
            record: dict[str, dict[str, int]] = json.loads((self.root / _RECORD).read_bytes())
        except (OSError, ValueError):
            return {}
        return record


def _files(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            yield from _files(entry.path)
        # `python -O` adds bytecode of its own beside what was installed.
        elif not entry.is_symlink() and ".opt-" not in entry.name:
            yield entry


def _sizes(folder: Path) -> int:
    return zlib.crc32(repr([(it.name, it.stat().st_size) for it in _files(folder)]).encode())


def _checksum(folder: Path) -> int:
    checksum = 0
    for entry in _files(folder):
        # A program that can no longer be run is damaged too.
        may_run = bool(entry.stat().st_mode & 0o100)
        checksum = zlib.crc32(f"{entry.name!a} {may_run}".encode(), checksum)
        with open(entry, "rb", buffering=0) as file:  # noqa: PTH123 (there are thousands)
            while chunk := file.read(_CHUNK_BYTES):
                checksum = zlib.crc32(chunk, checksum)
    return checksum
