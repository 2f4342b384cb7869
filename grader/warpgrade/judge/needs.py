"""Which of the toolchains that `warpgrade install` fetches a file needs."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from warpgrade.cpp_text import rough_text
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.findings import Fault
from warpgrade.runner.frontends.availability import toolchains_of
from warpgrade.submission import read_submission
from warpgrade.submission.containers import read_files
from warpgrade.submission.rivals import Wanted
from warpgrade.toolchains.optional import INSTALLABLE, Installable


def toolchains_for(path: Path, wanted: Wanted | None = None) -> list[Installable]:
    try:
        submission = read_submission(path, wanted)
    except (Fault, UsageError):  # Grading it reports that.
        return []
    return toolchains_of(submission.program_files, submission.main)


def toolchains_for_any_exercise(path: Path) -> list[Installable]:
    """If it takes the exercise to tell which file is the answer, what any of them needs."""
    with contextlib.suppress(Fault, UsageError):
        submission = read_submission(path)
        return toolchains_of(submission.files, submission.main)
    try:
        texts = {name: rough_text(data) for name, data in read_files(path).items()}
    except (Fault, OSError):
        return []
    needed = [toolchain for name in texts for toolchain in toolchains_of(texts, name)]
    return [toolchain for toolchain in INSTALLABLE.values() if toolchain in needed]


def missing_toolchains(exercise: Exercise) -> list[Installable]:
    """What must still be installed before the exercise's own starter can be graded."""
    missing = [toolchain for toolchain in INSTALLABLE.values() if not toolchain.is_installed]
    files = (exercise.starter, exercise.reference) if missing else ()
    needed = [toolchain for file in files if file.is_file() for toolchain in toolchains_for(file)]
    return [toolchain for toolchain in missing if toolchain in needed]


def require_toolchains(paths: Iterable[Path]) -> None:
    for path in paths:
        for toolchain in toolchains_for(path):
            toolchain.require_installed()
