"""Runs one grading on a platform's machine. A failure is reported in the platform's format too."""

import contextlib
import dataclasses
import os
import re
import stat
import sys
from pathlib import Path
from typing import cast

from warpgrade.device.virtual.warm import forgo_warming
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import digest_of
from warpgrade.export.bundle.task import TOKEN_VARIABLE, Task, open_task
from warpgrade.export.interface import Handin, Platform, platform_named
from warpgrade.result import Device, Result

_OUT_OF_MEMORY = (
    "The platform's container ran out of memory. Either the submission uses far more than it "
    "needs to, or the instructor must raise the limit and grade it again."
)
_OOM_COUNTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


def main(action: str, task: str, path: str) -> int:
    """`PLATFORM TASK JOB` grades a job. `try TASK SOLUTION` checks that grading works here."""
    if action != "try":
        return run_job(platform_named(action), Path(task), Path(path))
    try:
        result = check_reference(open_task(Path(task)), Path(path))
    except (GraderError, UsageError) as error:
        print(error, file=sys.stderr)
        return 3
    print(f"The reference solution scores {result.score:g} of {result.max_score:g}.")
    return 0


def run_job(platform: Platform, task_folder: Path, top: Path) -> int:
    """Grade the submission in the job's folder `top`, and return the exit status."""
    try:
        result = _result_of(platform, task_folder, top)
    except (UsageError, GraderError) as error:
        result = _no_score(str(error))
    except Exception as error:
        result = _no_score(f"{type(error).__name__}: {error}")
    return platform.deliver(top, result)


def check_reference(task: Task, solution: Path) -> Result:
    """Grade a right solution. Raises `GraderError` if it does not pass on this machine."""
    result = _grade(task, solution)
    if not result.correct:
        reason = result.error or next((each.message for each in result.findings), "a test failed.")
        raise GraderError(f"the reference solution cannot be graded here: {reason}")
    return result


def _result_of(platform: Platform, task_folder: Path, top: Path) -> Result:
    task, handin = open_task(task_folder), platform.collect(top)
    if task.forwarding:
        return forward(platform, task, handin)
    for folder in (top, task_folder):
        _close_to_others(folder)
    # Warming the cache would be wasted on one grading, and the image's own cache may be for another
    # kind of processor.
    forgo_warming()
    kills = _memory_kills()
    result = _grade(task, handin.path)
    if result.status != "passed" and _memory_kills() > kills:
        return dataclasses.replace(result, status="error", score=None, error=_OUT_OF_MEMORY)
    return result


def _grade(task: Task, submission: Path) -> Result:
    from warpgrade.judge.grading import run_grading
    from warpgrade.judge.request import Grading

    grading = Grading.read(task.exercise, submission, None, "virtual", "local")
    grading.baselines = task.baselines
    return run_grading(grading)


def _close_to_others(folder: Path) -> None:
    """Remove other users' access.

    Under root, a submission runs as another user, and without Landlock only file modes keep it out.
    """
    if os.geteuid() == 0:
        folder.chmod(stat.S_IMODE(folder.stat().st_mode) & ~stat.S_IRWXO)


def _memory_kills() -> int:
    for name in _OOM_COUNTS:
        with contextlib.suppress(OSError):
            if found := re.search(r"^oom_kill (\d+)", Path(name).read_text(), re.MULTILINE):
                return int(found[1])
    return 0


def _no_score(reason: str) -> Result:
    return Result(
        exercise="",
        status="error",
        score=None,
        max_score=0,
        seed=0,
        sandbox="",
        device=Device("virtual", ""),
        error=reason,
        versions={},
        hashes={},
    )


def forward(platform: Platform, task: Task, handin: Handin) -> Result:
    """Have a Warpgrade service grade the handin. None of the student's code runs here."""
    from warpgrade.client import Service, packed

    assert task.forwarding is not None
    assignment = task.forwarding.assignment
    digest = digest_of([(assignment, packed(handin.path)[1])])[:20]
    # A regrade on the platform sends the same key, so it costs no attempt.
    key = "-".join(filter(None, (platform.name, handin.id, digest)))
    if platform.is_public:
        # The token is the student's own, so it identifies them.
        student, token = None, os.environ.get(TOKEN_VARIABLE)
        if not token:
            raise GraderError(f"{TOKEN_VARIABLE} is not set, so the service cannot be asked.")
    else:
        student, token = handin.student or f"{platform.name}-{digest}", task.token.read_text()
    result = Service(task.forwarding.server, token).grade(
        assignment, handin.path, student=student, key=key, timeout=task.forwarding.seconds
    )
    # The service gives the seed to a platform, but students must not see it.
    return dataclasses.replace(result, seed=cast(int, "withheld"))
