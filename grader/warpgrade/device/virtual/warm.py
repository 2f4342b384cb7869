"""Compiles the common instructions ahead of time, since a sandboxed device cannot cache them."""

import contextlib
import shutil
import subprocess
import sys
import time
import zlib
from pathlib import Path

from warpgrade.cache import prepare_folder, read_entry, write_entry
from warpgrade.device.virtual.stamp import cache_path
from warpgrade.sandbox.environment import child_environment, compiler_packages

_STALE_SECONDS = 24 * 3600


def ensure_warm() -> None:
    """Fill or repair the cache. Do nothing if there is no writable place for one."""
    if not _is_warm() and prepare_folder(cache_path()):
        command = [sys.executable, "-P", "-m", __name__]
        subprocess.run(command, capture_output=True, check=False, env=child_environment())


def forgo_warming() -> None:
    """Mark the cache as warm without filling it, for a machine that grades only once.

    Its device then compiles only the instructions that it meets.
    """
    if not _is_warm():
        write_entry(_index(), b"")


def _index() -> Path:
    """The file that lists the warm entries.

    Its name depends on the processor, since the nodes of a cluster share one home folder.
    """
    features = b""
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open("rb") as lines:
        features = next((line for line in lines if line.startswith((b"flags", b"Features"))), b"")
    llvmlite = compiler_packages().get("llvmlite", "")
    return cache_path() / f"warm-{zlib.crc32(features + llvmlite.encode()):08x}"


def _is_warm() -> bool:
    folder, names = cache_path(), read_entry(_index())
    return names is not None and all(read_entry(folder / name) for name in names.decode().split())


def _warm() -> None:
    from warpgrade.device.virtual.compiler.fusion import CHAINS, chain_handler
    from warpgrade.device.virtual.instructions.registry import common_units
    from warpgrade.device.virtual.jit.units import library

    for unit in (*common_units(), *map(chain_handler, CHAINS)):
        library().load(unit)
    write_entry(_index(), " ".join(library().loaded.values()).encode())
    _remove_stale_versions(cache_path())


def _remove_stale_versions(current: Path) -> None:
    for other in current.parent.glob("*"):
        with contextlib.suppress(OSError):
            if other != current and time.time() - other.stat().st_mtime > _STALE_SECONDS:
                shutil.rmtree(other)


if __name__ == "__main__":
    _warm()
