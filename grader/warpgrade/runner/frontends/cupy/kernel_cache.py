"""Keeps CuPy's kernels in Warpgrade's cache. CuPy's own fails where it cannot read or write."""

from pathlib import Path

from cupy.cuda import compiler

from warpgrade.cache import read_entry, write_entry


def install(folder: Path) -> None:
    compiler._set_kernel_cache_backend(_Backend(folder))


class _Backend:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, name: str) -> bytes | None:
        return read_entry(self._folder / name)

    def save(self, name: str, cubin: bytes, source: str) -> None:
        write_entry(self._folder / name, cubin)
