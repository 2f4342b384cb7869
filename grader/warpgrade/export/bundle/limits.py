"""Measures one grading, and tells the instructor which of a platform's limits to raise."""

import contextlib
import math
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.exercise.location import bundled_course_folder
from warpgrade.exercise.signature import takes_cpp
from warpgrade.exercise.spec import Spec
from warpgrade.export.bundle.task import Task
from warpgrade.export.interface import BundleParts, DefaultLimits, Platform, render_template
from warpgrade.judge.session.program import (
    BUILD_TIME_FACTOR,
    SPEED_SIZE_TIME_FACTOR,
    TUNING_TIME_FACTOR,
)
from warpgrade.sandbox.environment import child_environment

SLOWDOWN = 2
"""The factor allowed for a slower processor and a slower submission together."""
MEMORY_MARGIN = 1.25
CODE_MIB = 150
"""The memory for the code of Python and the compilers, which counts against a container too."""
_SAMPLE_SECONDS = 0.05
_BUNDLE_MODULE = "warpgrade.platforms.bundle"


@dataclass(frozen=True)
class Cost:
    processor_seconds: float
    memory_mib: int
    """The peak of all processes together, not counting shared libraries."""

    def usual_seconds(self, defaults: DefaultLimits) -> int:
        return math.ceil(SLOWDOWN * self.processor_seconds / defaults.cpus)

    def worst_seconds(self, defaults: DefaultLimits, spec: Spec, *, may_tune: bool) -> int:
        """The time needed to stop a submission that never ends, and to report on it."""
        limit = spec.time_limit * max(
            SPEED_SIZE_TIME_FACTOR if any(task.speed for task in spec.tasks) else 1,
            BUILD_TIME_FACTOR if takes_cpp(spec) else 1,
            TUNING_TIME_FACTOR if may_tune else 1,
        )
        limit *= len(spec.tasks)  # Each part may hang in turn.
        return 10 * math.ceil((self.usual_seconds(defaults) + limit / defaults.cpus) / 10)

    @property
    def container_mib(self) -> int:
        return math.ceil(MEMORY_MARGIN * self.memory_mib) + CODE_MIB


def measure(task: Task, submission: Path) -> Cost:
    """Grade `submission` in a new process from a cold start, as a platform would."""
    command = [sys.executable, "-P", "-m", _BUNDLE_MODULE, "try", task.folder, submission]
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=child_environment()
        ) as process,
    ):
        peak = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, sum(map(_private_kib, _process_tree(process.pid))))
            time.sleep(_SAMPLE_SECONDS)
        _, status, usage = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            output.seek(0)
            raise GraderError(output.read().decode(errors="replace").strip())
    return Cost(usage.ru_utime + usage.ru_stime, peak // 1024)


def _process_tree(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                yield from _process_tree(int(child))


def _private_kib(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_bytes()
    except OSError:
        return 0
    return sum(map(int, re.findall(rb"^Rss(?:Anon|Shmem):\s*(\d+)", status, re.MULTILINE)))


def next_steps(platform: Platform, parts: BundleParts, out: Path, cost: Cost | None) -> str:
    points = f"{parts.exercise.spec.max_score:g}"
    steps = render_template(
        f"{platform.name}/steps.txt", parts=parts, out=shlex.quote(str(out)), points=points
    )
    advice = [*_limit_advice(platform, parts, cost), *_secrecy_advice(platform, parts)]
    return "\n".join([steps, *advice])


def _limit_advice(platform: Platform, parts: BundleParts, cost: Cost | None) -> Iterator[str]:
    if cost:
        yield (
            f"Grading the reference here took {cost.processor_seconds:.1f} s of processor time "
            f"and {cost.memory_mib:,} MiB."
        )
    if defaults := platform.default_limits:
        changes = [*_time_advice(platform, defaults, parts, cost), *_memory_advice(defaults, cost)]
        yield from changes or [f"{platform.title}'s default limits are enough."]


def _time_advice(
    platform: Platform, defaults: DefaultLimits, parts: BundleParts, cost: Cost | None
) -> Iterator[str]:
    if parts.seconds <= defaults.seconds:
        return
    if cost is None:
        reason = "to wait for the service"
    elif cost.usual_seconds(defaults) > defaults.seconds:
        reason = "or even a right answer may run out of time"
    else:
        reason = "so that a submission that never ends is told where it hangs"
    if platform.longest_seconds:
        yield f"The bundle raises the time limit from {defaults.seconds} s to {parts.seconds} s."
    else:
        yield f"Raise the time limit from {defaults.seconds} s to {parts.seconds} s, {reason}."


def _memory_advice(defaults: DefaultLimits, cost: Cost | None) -> Iterator[str]:
    if cost and defaults.memory_mib and cost.container_mib > defaults.memory_mib:
        yield (
            f"Raise the memory from {defaults.memory_mib:,} MB to at least "
            f"{cost.container_mib:,} MB, or right answers may get no score."
        )


def _secrecy_advice(platform: Platform, parts: BundleParts) -> Iterator[str]:
    if parts.forwards:
        if not platform.is_public:
            yield "The bundle holds the service's token. Keep it from students."
    elif platform.is_public:
        yield "Anyone can download this bundle, so it holds and runs only the sample tests."
    elif parts.exercise.folder.parent == bundled_course_folder():
        yield "The bundled course is public: every install holds its hidden tests and solutions."
    else:
        yield "The bundle holds the hidden tests and the reference. Keep it from students."
