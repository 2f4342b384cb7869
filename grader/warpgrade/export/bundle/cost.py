"""What one grading takes on this machine, and what that means for a platform's limits."""

import contextlib
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpgrade.errors import GraderError
from warpgrade.exercise.spec import Spec
from warpgrade.export.bundle.task import Task
from warpgrade.export.contract import Allowance
from warpgrade.judge.session.program import SPEED_SIZE_TIME_FACTOR
from warpgrade.sandbox.installation import child_environment

SLOWER = 2
"""Allowed for a slower processor and a slower submission together."""
MEMORY_MARGIN = 1.25
CODE_MIB = 150
"""The pages of Python and the compilers, which a container is charged for too."""
_SAMPLE_SECONDS = 0.05
_BUNDLE_MODULE = "warpgrade.platforms.bundle"


@dataclass(frozen=True)
class Cost:
    processor_seconds: float
    memory_mib: int
    """The peak over all processes, without libraries."""

    def usual_seconds(self, allowance: Allowance) -> int:
        return math.ceil(SLOWER * self.processor_seconds / allowance.cpus)

    def worst_seconds(self, allowance: Allowance, spec: Spec) -> int:
        """Until a submission that never ends has been stopped, and has its report."""
        limit = spec.time_limit * (SPEED_SIZE_TIME_FACTOR if spec.speed else 1)
        return 10 * math.ceil((self.usual_seconds(allowance) + limit / allowance.cpus) / 10)

    @property
    def container_mib(self) -> int:
        return math.ceil(MEMORY_MARGIN * self.memory_mib) + CODE_MIB


def measure(task: Task, submission: Path) -> Cost:
    """From a cold start, as on a platform."""
    command = [sys.executable, "-P", "-m", _BUNDLE_MODULE, "try", task.folder, submission]
    with (
        tempfile.TemporaryFile() as said,
        subprocess.Popen(
            list(map(str, command)), stdout=said, stderr=said, env=child_environment()
        ) as process,
    ):
        peak = 0
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            peak = max(peak, sum(map(_own_kib, _family(process.pid))))
            time.sleep(_SAMPLE_SECONDS)
        _, status, usage = ended
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            raise GraderError(said.read().decode(errors="replace").strip())
    return Cost(usage.ru_utime + usage.ru_stime, peak // 1024)


def _family(pid: int) -> Iterator[int]:
    yield pid
    with contextlib.suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                yield from _family(int(child))


def _own_kib(pid: int) -> int:
    try:
        status = Path(f"/proc/{pid}/status").read_bytes()
    except OSError:
        return 0
    return sum(map(int, re.findall(rb"^Rss(?:Anon|Shmem):\s*(\d+)", status, re.MULTILINE)))
