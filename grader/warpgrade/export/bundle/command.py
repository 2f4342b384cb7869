"""What a bundle's scripts call: `PLATFORM TASK JOB` grades, and `try TASK SOLUTION` checks."""

import sys
from pathlib import Path

from warpgrade.errors import GraderError, UsageError
from warpgrade.export.bundle.hosted import run_job, try_out
from warpgrade.export.bundle.task import open_task
from warpgrade.export.contract import platform_named


def main(action: str, task: str, path: str) -> int:
    if action != "try":
        return run_job(platform_named(action), Path(task), Path(path))
    try:
        result = try_out(open_task(Path(task)), Path(path))
    except (GraderError, UsageError) as error:
        print(error, file=sys.stderr)
        return 3
    print(f"The reference solution scores {result.score:g} of {result.max_score:g}.")
    return 0
