"""The variables that a job starts with, and where the packages that it imports are installed."""

import functools
import os
import re
import site
import sys
from pathlib import Path

from warpgrade.languages import LANGUAGES, PACKAGE_FOLDERS
from warpgrade.paths import PACKAGE

TOOLKIT_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")
_JOB_PACKAGES = ("numpy", *PACKAGE_FOLDERS, "cuda/bindings", "nvidia")
_COMPILER_RECORD = re.compile(
    rf"(numpy|(?:{'|'.join(PACKAGE_FOLDERS)})(?:_cuda\w+)?|cuda_(?:bindings|core)"
    r"|nvidia_(?:nvvm|nvjitlink|cuda_(?:nvcc|nvrtc|runtime|cccl|crt))(?:_cu\d+)?)"
    r"-([^-]+).*\.(?:dist|egg)-info"
)


def job_environment(scratch: str, cache: Path, toolchains: Path) -> dict[str, str]:
    """The variables that every job gets. None comes from the host, and caches go to scratch."""
    return {
        "PATH": "/usr/local/bin:/usr/bin:/bin",
        "LANG": "C.UTF-8",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "HOME": scratch,
        "TMPDIR": scratch,
        "USER": "student",
        "XDG_CACHE_HOME": f"{scratch}/.cache",
        "CUDA_CACHE_DISABLE": "1",
        "WARPGRADE_CACHE": str(cache),
        "WARPGRADE_TOOLCHAINS": str(toolchains),
        # With one thread for each core, a large host would exceed the limit on processes.
        "OPENBLAS_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        **{
            name: value.format(scratch=scratch)
            for language in LANGUAGES.values()
            for name, value in language.packages.sandbox_variables.items()
        },
    }


@functools.cache
def library_folders() -> tuple[str, ...]:
    """The entries of `sys.path` that hold installed packages.

    A job may read only these, since any other entry could be a course's folder or a checkout.
    """
    own = site.getsitepackages()
    return tuple(
        entry
        for entry in dict.fromkeys(sys.path)
        if Path(entry).is_absolute()
        and (entry in own or any(Path(entry, name).is_dir() for name in _JOB_PACKAGES))
    )


@functools.cache
def compiler_packages() -> dict[str, str]:
    """The version of each package that helps compile a kernel, by its wheel's name."""
    # In reverse, so that of two copies the one that Python imports is kept.
    folders = map(Path, reversed(library_folders()))
    names = (record.name.lower() for folder in folders for record in sorted(folder.glob("*-info")))
    return {found[1]: found[2] for found in map(_COMPILER_RECORD.fullmatch, names) if found}


def child_environment() -> dict[str, str]:
    """The environment for a trusted child process, which finds Warpgrade even in a checkout."""
    if str(PACKAGE.parent) in library_folders():
        return dict(os.environ)
    search = filter(None, (str(PACKAGE.parent), os.environ.get("PYTHONPATH")))
    return os.environ | {"PYTHONPATH": os.pathsep.join(search)}


def import_variables(more_folders: str) -> dict[str, str]:
    """The variables that let an interpreter with another home folder find this one's packages."""
    found_anyway = (*site.getsitepackages(), site.getusersitepackages())
    folders = dict.fromkeys((str(PACKAGE.parent), *library_folders(), more_folders))
    search = os.pathsep.join(each for each in folders if each and each not in found_anyway)
    if site.getusersitepackages() in library_folders():
        return {"PYTHONPATH": search, "PYTHONUSERBASE": site.getuserbase()}
    return {"PYTHONPATH": search, "PYTHONNOUSERSITE": "1"}
