"""What one grading costs a running worker: processor time of all its processes, and bytes kept.

python -m tests.benchmarks.service_cost [EXERCISE...]
"""

import os
import statistics
import sys
from pathlib import Path

from tests.service.harness.processes import descendants
from warpgrade.exercise.course import open_course
from warpgrade.judge.grading import grade
from warpgrade.report.html.page import html_report
from warpgrade.sandbox.forkserver import warm_starts


def processor_seconds():
    """Of this process and all below it, living or reaped."""
    stats = (Path(f"/proc/{pid}/stat").read_text() for pid in (os.getpid(), *descendants("self")))
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def cost(exercise):
    before = processor_seconds()
    result = grade(exercise.folder, exercise.reference, device="virtual", sandbox="local")
    assert result.status == "passed", result.error
    kept = len(result.to_json()) + len(html_report(result)) + exercise.reference.stat().st_size
    return processor_seconds() - before, kept


def main():
    course, costs = open_course(), []
    with warm_starts():
        for name in sys.argv[1:] or course.ids:
            cost(course.exercise(name))  # The first also runs the reference, once for everyone.
            seconds, kept = cost(course.exercise(name))
            costs.append(seconds)
            print(f"{name:24} {seconds:5.1f} s {kept / 1000:5.0f} kB", flush=True)
    print(f"{'mean':24} {statistics.mean(costs):5.1f} s")


if __name__ == "__main__":
    main()
