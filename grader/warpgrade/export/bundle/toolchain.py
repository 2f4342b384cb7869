"""Installs toolchains as a bundle is set up.

`python -m warpgrade.export.bundle.toolchain LANGUAGES [PATH]`, with commas between the languages.
A set-up for one grading names the submission, and then installs only what that needs.
"""

import sys
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.judge.needs import toolchains_for_any_exercise
from warpgrade.toolchains.optional import INSTALLABLE


def set_up(languages: str, submission: str = "") -> None:
    named = [INSTALLABLE[name] for name in languages.split(",") if name]
    for toolchain in toolchains_for_any_exercise(Path(submission)) if submission else named:
        toolchain.install(print)


if __name__ == "__main__":
    try:
        set_up(*sys.argv[1:])
    except GraderError as error:
        sys.exit(str(error))
