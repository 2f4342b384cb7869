"""The variables that a job starts with."""

from pathlib import Path

from warpgrade.languages import LANGUAGES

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
