"""One grading on a platform's machine. Whatever goes wrong, the platform is told in its own way."""

import contextlib
import dataclasses
import os
import re
import stat
from pathlib import Path

from warpgrade.device.virtual.warm import forgo_warming
from warpgrade.errors import GraderError, UsageError
from warpgrade.export.bundle.task import Task, open_task
from warpgrade.export.contract import Platform
from warpgrade.result import Device, Result

_OUT_OF_MEMORY = (
    "The platform's container ran out of memory. Either the submission uses far more than it "
    "needs to, or the instructor must raise the limit and grade it again."
)
_OOM_COUNTS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")


def run_job(platform: Platform, task_folder: Path, top: Path) -> int:
    """`top` is the job's folder, with the submission and the result in it. Gives the status."""
    try:
        result = _verdict(platform, task_folder, top)
    except (UsageError, GraderError) as error:
        result = _no_score(str(error))
    except Exception as error:
        result = _no_score(f"{type(error).__name__}: {error}")
    return platform.deliver(top, result)


def try_out(task: Task, solution: Path) -> Result:
    """Raises `GraderError` unless this machine finds a right solution right."""
    result = _grade(task, solution)
    if not result.correct:
        reason = result.error or next((each.message for each in result.findings), "a test failed.")
        raise GraderError(f"the reference solution cannot be graded here: {reason}")
    return result


def _verdict(platform: Platform, task_folder: Path, top: Path) -> Result:
    task, handin = open_task(task_folder), platform.collect(top)
    if task.forwarding:
        from warpgrade.export.bundle.forwarding import forward

        return forward(platform, task, handin)
    for folder in (top, task_folder):
        _close_to_others(folder)
    # The image may have been built on another kind of processor.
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
    """Under root, a submission is another user. With no Landlock, only modes keep it out."""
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
