"""The variables that a job starts with."""

import os
from pathlib import Path

from warpgrade.languages import LANGUAGES
from warpgrade.sandbox.gpu import HostCard

TOOLKIT_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")


def job_environment(scratch: str, cache: Path) -> dict[str, str]:
    """Nothing here comes from the host. Every library's cache goes to scratch."""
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
        # A pool with a thread for each core would pass the limit on processes on a large host.
        "OPENBLAS_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        **{
            name: value.format(scratch=scratch)
            for language in LANGUAGES.values()
            for name, value in language.packages.sandbox_variables.items()
        },
    }


def toolkit_variables(card: HostCard | None) -> dict[str, str]:
    """All that the local sandbox takes from the host: where libraries are, and which card."""
    found = {name: os.environ[name] for name in TOOLKIT_VARIABLES if os.environ.get(name)}
    if folders := loader_folders(card):
        found["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    if card:
        found["CUDA_VISIBLE_DEVICES"] = card.name
        found["CUDA_DEVICE_ORDER"] = os.environ.get("CUDA_DEVICE_ORDER", "FASTEST_FIRST")
    return found


def loader_folders(card: HostCard | None) -> list[str]:
    """The entries of LD_LIBRARY_PATH that are plainly folders of libraries, and not a home.

    A job with a card also keeps those that hold the driver, whatever they are called.
    """

    def is_kept(entry: Path) -> bool:
        if card and os.access(entry / "libcuda.so.1", os.F_OK):
            return True
        return entry.is_absolute() and bool({"lib", "lib64", "compat"} & set(entry.parts[-2:]))

    entries = map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    return [str(entry.absolute()) for entry in entries if is_kept(entry)]
