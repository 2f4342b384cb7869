"""Where this Python and the packages that a job imports are installed."""

import functools
import os
import re
import site
import sys
from pathlib import Path

from warpgrade.languages import PACKAGE_FOLDERS
from warpgrade.paths import PACKAGE

_JOB_PACKAGES = ("numpy", *PACKAGE_FOLDERS, "cuda/bindings", "nvidia")
_COMPILER_RECORD = re.compile(
    rf"(numpy|(?:{'|'.join(PACKAGE_FOLDERS)})(?:_cuda\w+)?|cuda_(?:bindings|core)"
    r"|nvidia_(?:nvvm|nvjitlink|cuda_(?:nvcc|nvrtc|runtime|cccl|crt))(?:_cu\d+)?)"
    r"-([^-]+).*\.(?:dist|egg)-info"
)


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
