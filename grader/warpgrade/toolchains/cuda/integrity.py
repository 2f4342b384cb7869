"""Notices damage to an installed toolchain, from a record of what each of its folders held."""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.files import write_atomically
from warpgrade.toolchains.cuda import INSTALL_COMMAND, Toolchain

FETCHED = ("zig", "clang", "nvidia")
"""The folders that come from packages. The others are built from these."""

_RECORD = "contents.json"
_CHUNK_BYTES = 2**20


def record_contents(toolchain: Toolchain) -> None:
    """Record the folders as they are now, which must be right."""
    folders = _folders(toolchain)
    record = {it.name: {"sizes": _sizes(it), "checksum": _checksum(it)} for it in folders}
    write_atomically(toolchain.root / _RECORD, json.dumps(record).encode())


def is_recorded(toolchain: Toolchain) -> bool:
    return toolchain.own.name in _read_record(toolchain)


def damaged_folders(toolchain: Toolchain, *, by_size: bool = False) -> list[Path]:
    """The folders that have changed. `by_size` is quicker, and misses bytes that were replaced."""
    key, measure = ("sizes", _sizes) if by_size else ("checksum", _checksum)
    record = _read_record(toolchain)

    def has_changed(folder: Path) -> bool:
        try:
            return measure(folder) != record[folder.name][key]
        except OSError:
            return True

    return [it for it in _folders(toolchain) if it.name in record and has_changed(it)]


def require_undamaged(toolchain: Toolchain, *, by_size: bool = False) -> None:
    if damaged := damaged_folders(toolchain, by_size=by_size):
        raise GraderError(
            f"CUDA C++ has files missing or damaged in {damaged[0]}. Run `{INSTALL_COMMAND}`."
        )


def _folders(toolchain: Toolchain) -> list[Path]:
    return [*(toolchain.root / name for name in FETCHED), toolchain.libraries, toolchain.own]


def _read_record(toolchain: Toolchain) -> dict[str, dict[str, int]]:
    try:
        record: dict[str, dict[str, int]] = json.loads((toolchain.root / _RECORD).read_bytes())
    except (OSError, ValueError):
        return {}
    return record


def _files(folder: str | Path) -> Iterator[os.DirEntry[str]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.is_dir(follow_symlinks=False):
            yield from _files(entry.path)
        elif not entry.is_symlink():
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
