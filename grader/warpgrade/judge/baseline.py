"""The reference solution's results on the virtual GPU, and the cache that keeps them."""

import functools
import json
import os
import platform
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpgrade.cache import read_entry, write_entry
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise, digest_of
from warpgrade.findings import Fault
from warpgrade.judge.needs import toolchains_for
from warpgrade.judge.scope import OUTPUTS_ONLY, Scope
from warpgrade.languages import LANGUAGES
from warpgrade.paths import PACKAGE, cache_folder
from warpgrade.protocol.codec import ProtocolError, decode, encode
from warpgrade.protocol.ledger import Ledger
from warpgrade.sandbox.environment import TOOLKIT_VARIABLES, compiler_packages
from warpgrade.submission import Submission, read_submission
from warpgrade.submission.rivals import Wanted

SEED = 0
"""The reference runs on fixed inputs, so that a score does not depend on who filled the cache."""

# The files of each part of CUDA's toolkit, and the wheels that take precedence over any other copy.
_PARTS = {
    "libnvvm.so*": ("nvidia_nvvm", "nvidia_cuda_nvcc_cu12"),
    "libdevice*.bc": ("nvidia_nvvm", "nvidia_cuda_nvcc_cu12"),
    "libnvrtc.so*": ("nvidia_cuda_nvrtc", "nvidia_cuda_nvrtc_cu12"),
    "libnvJitLink.so*": ("nvidia_nvjitlink", "nvidia_nvjitlink_cu12"),
}
_FOLDERS_OF_A_TOOLKIT = ("lib", "lib64", "nvvm/lib64", "nvvm/libdevice")
_LOADER_CACHE = Path("/etc/ld.so.cache")
_CUDA_FOLDER = re.compile(rb"(/[^\0]*)/lib(?:nvvm|nvrtc|nvJitLink|cudart)\.so")


@dataclass(frozen=True)
class TimedReference:
    number: int
    """Its place among the suite's timed cases."""
    ledger: Ledger
    extra_cases: tuple[str, ...] = ()
    """Tests whose kind of data the run is replayed on too."""


@dataclass(frozen=True)
class Baseline:
    """Of one part."""

    tests: tuple[str, ...]
    """The tests that count: all but those that the exercise itself skips."""
    timed: tuple[TimedReference, ...] = ()
    """The timed cases that count."""
    scope: Scope = OUTPUTS_ONLY
    host_work: str = ""
    """The rule that the reference breaks beyond its scope, if it breaks one."""
    approximate: bool = False
    """Whether its times are from a student pack made with another version of the time model."""

    @property
    def ledger(self) -> Ledger | None:
        return self.timed[0].ledger if self.timed else None


class BaselineCache:
    """Keyed on the exercise, the compilers in use, and all of Warpgrade's own files."""

    def __init__(
        self, exercise_digest: str, folder: Path | None = None, toolchain: str = ""
    ) -> None:
        compilers = os.fsencode("\n".join([*describe_compilers(), toolchain]))
        key = digest_of([(exercise_digest, _grader_digest().encode()), ("compilers", compilers)])
        self._path = (folder or cache_folder("references")) / f"{key}.json"

    def read(self) -> Baseline | None:
        try:
            baseline: Baseline = decode(json.loads(read_entry(self._path) or b""), Baseline)
        except (ValueError, ProtocolError):
            return None
        return baseline

    def write(self, baseline: Baseline) -> None:
        write_entry(self._path, json.dumps(encode(baseline, [])).encode())


@functools.cache
def _grader_digest() -> str:
    files = []
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "bundled"})
        paths = (Path(folder, name) for name in sorted(names))
        files += [(path.name, path.read_bytes()) for path in paths]
    return digest_of(files)


def reference_toolchain(exercise: Exercise) -> str:
    """The toolchain that the reference needs, if any. Raises `GraderError` if it is missing."""
    needed = toolchains_for(exercise.reference, Wanted.by(exercise))
    for toolchain in needed:
        toolchain.require_installed()
    return " ".join(toolchain.release for toolchain in needed)


def describe_compilers() -> list[str]:
    """Name the compilers in use, without loading any.

    Two machines with the same wheels give the same list, so that a bundle can carry its baseline.
    """
    prefixes = tuple(each for it in LANGUAGES.values() for each in it.packages.variable_prefixes)
    return [
        f"{sys.implementation.cache_tag} {platform.machine()}",
        *(f"{name} {version}" for name, version in sorted(compiler_packages().items())),
        *sorted(set(map(_identify, _toolkit_files()))),
        # With `--sandbox none` these reach the compilers.
        *sorted(f"{k}={v}" for k, v in os.environ.items() if k.startswith(prefixes)),
    ]


def _toolkit_files() -> Iterator[Path]:
    """Every toolkit file that might be loaded instead of a wheel's. A spare one is harmless."""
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
    """Identify a file by size and time, since it is too large to hash at each grading."""
    try:
        found = file.stat()
    except OSError:
        return f"{file} is missing"
    return f"{file.resolve()} {found.st_size} {found.st_mtime_ns}"


def read_reference(exercise: Exercise) -> Submission:
    return read_solution(exercise, exercise.reference)


def read_solution(exercise: Exercise, path: Path) -> Submission:
    try:
        return read_submission(path, Wanted.by(exercise))
    except Fault as fault:
        raise ExerciseError(f"{path}: {fault}") from fault
