"""Installs CUDA C++ as a bundle is set up: `python -m warpgrade.export.bundle.toolchain [PATH]`.

A set-up for one grading names the submission, so that one in Python does not wait for a compiler.
"""

import sys
from pathlib import Path

from warpgrade.errors import GraderError, UsageError
from warpgrade.findings import Fault
from warpgrade.runner.frontends.availability import is_cuda_program
from warpgrade.submission import read_submission
from warpgrade.toolchains.cuda.install import install


def is_in_cpp(submission: Path) -> bool:
    try:
        return is_cuda_program(read_submission(submission).main)
    except (Fault, UsageError):  # The grading reports it.
        return False


if __name__ == "__main__":
    try:
        if all(is_in_cpp(Path(submission)) for submission in sys.argv[1:]):
            install(print)
    except GraderError as error:
        sys.exit(str(error))
