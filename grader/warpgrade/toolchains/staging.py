"""What every installer does: lock, fetch with pip, and make each folder appear by one rename."""

import contextlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.files import lock
from warpgrade.languages.schema import Language

Progress = Callable[[str], None]

# An index that is only preferred is not waited for.
_IMPATIENT = ("--retries=0", "--timeout=10")


@contextlib.contextmanager
def installing(language: Language, folder: Path, *, room: str) -> Iterator[None]:
    """Keep out other installs of the language in `folder`. `room` is the disk space it needs."""
    before = os.umask(0o022)  # A sandbox compiles as another user.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with lock(folder / f"{language.name}.lock"):
            yield
    except OSError as error:
        raise GraderError(
            f"{language.title} could not be installed in {folder}: {error}. It needs {room} "
            "there. Set WARPGRADE_TOOLCHAINS to use another folder."
        ) from error
    finally:
        os.umask(before)


@contextlib.contextmanager
def staged(target: Path) -> Iterator[Path]:
    """An empty folder, which becomes `target` if the block finishes."""
    folder = _cleared_draft(target)
    folder.mkdir()
    yield folder
    folder.rename(target)


def discard(folder: Path) -> None:
    """Remove a folder, so that an interruption leaves no part of it under its name."""
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(_cleared_draft(folder)))


def _cleared_draft(target: Path) -> Path:
    folder = target.with_name(f"{target.name}.partial")
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def remove_other_releases(current: Path) -> None:
    """Remove the folders named like `current` but for its digest, and what their installs left.

    Only such names are ours. The same folder may hold NVIDIA's own `cuda-12.9`.
    """
    kind, _, digest = current.name.rpartition("-")
    for ending in ("", ".partial", ".wheels"):
        for folder in current.parent.glob(f"{kind}-{'[0-9a-f]' * len(digest)}{ending}"):
            if folder != current:
                shutil.rmtree(folder, ignore_errors=True)


def download(packages: Sequence[str], folder: Path) -> None:
    """Fetch wheels from the index that pip is set to use."""
    # pip draws its own progress bars, and says why a download failed.
    if _pip_download(packages, folder, stderr=None):
        raise GraderError("pip could not fetch the toolchain. Its own message is above.")


def try_download(package: str, index: str, folder: Path) -> bool:
    """Fetch a wheel from `index`, if that answers promptly and has it."""
    arguments = [f"--index-url={index}", *_IMPATIENT, package]
    return not _pip_download(arguments, folder, stderr=subprocess.DEVNULL)


def _pip_download(arguments: Sequence[str], folder: Path, stderr: int | None) -> int:
    pip = [sys.executable, "-P", "-m", "pip", "download", "--disable-pip-version-check"]
    pip += ["--no-input", "--no-deps", "--only-binary=:all:", f"--dest={folder}", *arguments]
    # The usual temporary folder may be too small for a wheel.
    variables = os.environ | {"TMPDIR": str(folder)}
    ran = subprocess.run(pip, stdout=sys.__stderr__, stderr=stderr, env=variables, check=False)
    return ran.returncode
