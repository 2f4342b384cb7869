"""Where Warpgrade's own files are."""

import errno
import os
import site
import stat
import sys
import tempfile
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

_NO_CACHE = Path(os.devnull, "warpgrade")
"""The cache when no folder will do. It cannot be read or written, so nothing is cached."""


class NoHome(FileNotFoundError):
    def __init__(self) -> None:
        super().__init__(errno.ENOENT, "this user has no home folder")


def bundled(folder: str) -> Path:
    """`exercises`, `solutions` or `templates`: inside the wheel, or at the top of a checkout."""
    installed = PACKAGE / "bundled" / folder
    return installed if installed.is_dir() else PACKAGE.parent.parent / folder


def cache_folder(name: str) -> Path:
    """The cache's folder `name`, which may not exist yet."""
    if chosen := os.environ.get("WARPGRADE_CACHE"):
        return Path(chosen) / name
    return (_cache_at_home() or _temporary_cache()) / name


def data_folder() -> Path:
    """The folder for a user's progress, which may not exist yet. Raises `NoHome`."""
    if chosen := os.environ.get("WARPGRADE_DATA"):
        return Path(chosen)
    if shared := os.environ.get("XDG_DATA_HOME"):
        return Path(shared, "warpgrade")
    if home := _home():
        return home / ".local/share/warpgrade"
    raise NoHome


def toolchains_folder() -> Path:
    """Where `warpgrade install` puts compilers: with this Python's packages, or with the user's."""
    if chosen := os.environ.get("WARPGRADE_TOOLCHAINS"):
        return Path(chosen).resolve()
    shared, own = (Path(top, "share/warpgrade") for top in (sys.prefix, site.getuserbase()))
    return shared if os.path.isdir(shared) or os.access(sys.prefix, os.W_OK) else own  # noqa: PTH112


def _home() -> Path | None:
    # With no HOME and no entry in /etc/passwd, this gives "~" back. An empty HOME gives "/".
    home = Path(os.path.expanduser("~"))  # noqa: PTH111
    return home if home.is_absolute() and os.environ.get("HOME") != "" else None


def _cache_at_home() -> Path | None:
    """The usual cache folder, if it exists or can be made."""
    if shared := os.environ.get("XDG_CACHE_HOME"):
        folder = Path(shared, "warpgrade").absolute()
    elif (home := _home()) and _is_folder(home, os.X_OK):
        folder = home / ".cache/warpgrade"
    else:
        return None
    nearest = next(parent for parent in folder.parents if os.path.lexists(parent))
    usable = _is_folder(folder, os.R_OK | os.X_OK) or _is_folder(nearest, os.W_OK | os.X_OK)
    return folder if usable else None


def _temporary_cache() -> Path:
    """A private folder in /tmp. The cache holds machine code, so no other user may write it."""
    try:
        folder = Path(tempfile.gettempdir(), f"cache-warpgrade-{os.geteuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return _NO_CACHE
    is_ours = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid()
    return folder if is_ours and not found.st_mode & (stat.S_IWGRP | stat.S_IWOTH) else _NO_CACHE


def _is_folder(path: Path, access: int) -> bool:
    return os.access(path, access) and path.is_dir()
