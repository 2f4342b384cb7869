"""Which of the toolchains that `warpgrade install` fetches a file needs."""

from collections.abc import Iterable
from pathlib import Path

from warpgrade.errors import UsageError
from warpgrade.findings import Fault
from warpgrade.runner.frontends.availability import toolchains_of
from warpgrade.submission import read_submission
from warpgrade.toolchains.optional import Installable


def toolchains_for(path: Path) -> list[Installable]:
    try:
        submission = read_submission(path)
    except (Fault, UsageError):  # Grading it reports that.
        return []
    return toolchains_of(submission.files, submission.main)


def require_toolchains(paths: Iterable[Path]) -> None:
    for path in paths:
        for toolchain in toolchains_for(path):
            toolchain.require_installed()
