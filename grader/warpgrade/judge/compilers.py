"""Which compilers a grading uses, found without importing or loading any of them."""

import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from warpgrade.sandbox.environment import TOOLKIT_VARIABLES
from warpgrade.sandbox.installation import compiler_packages

# The files of each part of CUDA's toolkit, with the wheels that come before any other copy of it.
_PARTS = {
    "libnvvm.so*": ("nvidia_nvvm", "nvidia_cuda_nvcc_cu12"),
    "libdevice*.bc": ("nvidia_nvvm", "nvidia_cuda_nvcc_cu12"),
    "libnvrtc.so*": ("nvidia_cuda_nvrtc", "nvidia_cuda_nvrtc_cu12"),
    "libnvJitLink.so*": ("nvidia_nvjitlink", "nvidia_nvjitlink_cu12"),
}
_FOLDERS_OF_A_TOOLKIT = ("lib", "lib64", "nvvm/lib64", "nvvm/libdevice")
_LOADER_CACHE = Path("/etc/ld.so.cache")
_CUDA_FOLDER = re.compile(rb"(/[^\0]*)/lib(?:nvvm|nvrtc|nvJitLink|cudart)\.so")


def describe_compilers() -> list[str]:
    """Alike on two machines with the same wheels, so that a bundle can carry its baseline."""
    return [
        f"{sys.implementation.cache_tag} {platform.machine()}",
        *(f"{name} {version}" for name, version in sorted(compiler_packages().items())),
        *sorted(set(map(_identify, _toolkit_files()))),
        # With `--sandbox none` these reach the compilers.
        *sorted(f"{k}={v}" for k, v in os.environ.items() if k.startswith(("NUMBA_", "CUPY_"))),
    ]


def _toolkit_files() -> Iterator[Path]:
    """Every copy that might be loaded in place of a wheel's. One too many costs only a rerun."""
    installed = compiler_packages().keys()
    if missing := [files for files, wheels in _PARTS.items() if installed.isdisjoint(wheels)]:
        for folder in _toolkit_folders():
            if os.access(folder, os.R_OK | os.X_OK):
                yield from (file for files in missing for file in folder.glob(files))
    # Numba takes conda's libdevice even when there is a wheel's.
    if (conda := os.environ.get("CONDA_PREFIX")) and os.access(conda, os.R_OK | os.X_OK):
        yield from Path(conda).glob("nvvm/libdevice/libdevice*.bc")


def _toolkit_folders() -> set[Path]:
    searched = {Path(entry) for entry in _loader_path() if entry.startswith("/")}
    roots = {Path(os.environ[name]) for name in TOOLKIT_VARIABLES if os.environ.get(name)}
    roots |= {Path("/usr/local/cuda"), Path(sys.prefix)}
    # NVVM is also looked for beside the loader's CUDA: in ROOT/lib64 or ROOT/targets/NAME/lib.
    roots |= {root for folder in searched for root in folder.parents[:3]}
    return searched | {root / folder for root in roots for folder in _FOLDERS_OF_A_TOOLKIT}


def _loader_path() -> list[str]:
    cached = _LOADER_CACHE.read_bytes() if os.access(_LOADER_CACHE, os.R_OK) else b""
    chosen = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    return [*chosen, *map(os.fsdecode, _CUDA_FOLDER.findall(cached))]


def _identify(file: Path) -> str:
    """By size and time, since these files are too large to read at each grading."""
    try:
        found = file.stat()
    except OSError:
        return f"{file} is missing"
    return f"{file.resolve()} {found.st_size} {found.st_mtime_ns}"
