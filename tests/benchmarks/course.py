"""Each exercise's grading time, over vector-add's and over a bare import and compile.

    python -m tests.benchmarks.course [--rounds N] [--sandbox NAME] [EXERCISE...]

Each time is that of a new `warpgrade grade` process, as a student runs it: the reference's own
times are cached, and the file graded is a copy of the reference. Runs of vector-add, in the same
language, come in between the others, so that a machine which slows down slows both.
Exits 1 if a target is missed.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import grading
from warpgrade.exercise.catalogue import bundled_exercise, bundled_ids
from warpgrade.judge.needs import toolchains_for

UNIT = "vector-add"
UNIT_SOLUTIONS = {"cuda": "good_cuda.cu", "triton": "good_triton.py"}
MAX_MEDIAN, MAX_ANY, MAX_OVER_BARE = 2.0, 8.0, 2.0


def seconds_for(name, sandbox, solution=None):
    exercise = bundled_exercise(name)
    source = exercise.solutions / solution if solution else exercise.reference
    comment = "//" if source.suffix == ".cu" else "#"
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder, f"mine{source.suffix}")
        work.write_text(f"{source.read_text()}{comment} {time.time_ns()}\n")
        command = [sys.executable, "-m", "warpgrade", "grade", str(exercise.folder), str(work)]
        command += ["--device", "virtual", "--sandbox", sandbox]
        start = time.perf_counter()
        subprocess.run(
            ["env", f"WARPGRADE_DATA={folder}", *command], check=True, stdout=subprocess.DEVNULL
        )
        return time.perf_counter() - start


def bare_seconds():
    source = grading.BARE_PRELUDE + grading.BARE_COMPILE
    return grading.seconds_for([sys.executable, "-c", source, bundled_exercise(UNIT).reference])


def unit_solution(name):
    """vector-add's solution in the toolchain of this exercise's reference, if that needs one."""
    needed = toolchains_for(bundled_exercise(name).reference)
    return UNIT_SOLUTIONS[needed[0].language.name] if needed else None


def ratios(names, rounds, sandbox):
    """Yields each exercise's time over vector-add's, and over a bare import and compile.

    The bare compile is Numba's, so the second is None for a reference in C++ or Triton.
    """
    for solution, group in itertools.groupby(names, unit_solution):
        seconds_for(UNIT, sandbox, solution)
        before = seconds_for(UNIT, sandbox, solution)
        for name in group:
            seconds_for(name, sandbox)  # Fills the cache.
            each, over_bare = [], []
            for _ in range(rounds):
                own, after = seconds_for(name, sandbox), seconds_for(UNIT, sandbox, solution)
                each.append((own, 2 * own / (before + after)))
                over_bare += [] if solution else [own / bare_seconds()]
                before = after
            seconds, ratio = map(statistics.median, zip(*each, strict=True))
            print(f"{name:26} {seconds:6.2f} s {ratio:5.2f} times", flush=True)
            yield ratio, statistics.median(over_bare) if over_bare else None


def verdict(found, max_median=MAX_MEDIAN, max_any=MAX_ANY):
    """Prints the summary, and returns the exit status."""
    median, most = statistics.median(found), max(found)
    print(
        f"median {median:.2f} times (target {max_median:g}), most {most:.2f} (target {max_any:g})"
    )
    return 0 if median <= max_median and most <= max_any else 1


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*", default=bundled_ids())
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--sandbox", default="local")
    parser.add_argument("--max-median", type=float, default=MAX_MEDIAN)
    parser.add_argument("--max-any", type=float, default=MAX_ANY)
    parser.add_argument("--max-over-bare", type=float, default=MAX_OVER_BARE)
    options = parser.parse_args(arguments)
    found, over_bare = zip(*ratios(options.exercises, options.rounds, options.sandbox), strict=True)
    status = verdict(found, options.max_median, options.max_any)
    if not (over_bare := list(filter(None, over_bare))):
        return status
    median, most = statistics.median(over_bare), options.max_over_bare
    print(f"median {median:.2f} times a bare import and compile (target {most:g})")
    return status if median <= most else 1


if __name__ == "__main__":
    # With this, the judge compiles its libraries at each start, while Numba's bytecode is kept.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.exit(main())
