"""The variables that a job starts with."""

import os
from pathlib import Path

from warpgrade.languages import LANGUAGES
from warpgrade.sandbox.gpu import HostCard

TOOLKIT_VARIABLES = ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")


def job_environment(scratch: str, cache: Path) -> dict[str, str]:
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


def toolkit_variables(card: HostCard | None) -> dict[str, str]:
    """The only host variables that a local job inherits: library folders and the chosen card."""
    found = {name: os.environ[name] for name in TOOLKIT_VARIABLES if os.environ.get(name)}
    if folders := loader_folders(card):
        found["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    if card:
        found["CUDA_VISIBLE_DEVICES"] = card.name
        found["CUDA_DEVICE_ORDER"] = os.environ.get("CUDA_DEVICE_ORDER", "FASTEST_FIRST")
    return found


def loader_folders(card: HostCard | None) -> list[str]:
    """The entries of LD_LIBRARY_PATH that a job may read.

    Only folders named like library folders are kept, since any other could be someone's home. A job
    with a card also keeps the folders that hold the driver, whatever their names.
    """

    def is_kept(entry: Path) -> bool:
        if card and os.access(entry / "libcuda.so.1", os.F_OK):
            return True
        return entry.is_absolute() and bool({"lib", "lib64", "compat"} & set(entry.parts[-2:]))

    entries = map(Path, filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)))
    return [str(entry.absolute()) for entry in entries if is_kept(entry)]
