"""Each exercise's grading time, over vector-add's and over a bare import and compile.

    python -m tests.benchmarks.course [--rounds N] [--sandbox NAME] [EXERCISE...]

Each time is that of a new `warpgrade grade` process, as a student runs it: the reference's own
times are cached, and the file graded is a copy of the reference. Runs of vector-add come in between
the others, so that a machine which slows down slows both. Exits 1 if a target is missed.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks import grading
from warpgrade.exercise.catalogue import bundled_exercise, bundled_ids

UNIT = "vector-add"
MAX_MEDIAN, MAX_ANY, MAX_OVER_BARE = 2.0, 8.0, 2.0


def seconds_for(name, sandbox):
    exercise = bundled_exercise(name)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder, "mine.py")
        work.write_text(f"{exercise.reference.read_text()}# {time.time_ns()}\n")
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


def ratios(names, rounds, sandbox):
    """Yields each exercise's time over vector-add's, and over a bare import and compile."""
    seconds_for(UNIT, sandbox)
    before = seconds_for(UNIT, sandbox)
    for name in names:
        seconds_for(name, sandbox)  # Fills the cache.
        each = []
        for _ in range(rounds):
            own, after = seconds_for(name, sandbox), seconds_for(UNIT, sandbox)
            each.append((own, 2 * own / (before + after), own / bare_seconds()))
            before = after
        seconds, ratio, over_bare = map(statistics.median, zip(*each, strict=True))
        print(f"{name:22} {seconds:6.2f} s {ratio:5.2f} times", flush=True)
        yield ratio, over_bare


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
    median, most = statistics.median(over_bare), options.max_over_bare
    print(f"median {median:.2f} times a bare import and compile (target {most:g})")
    return status if median <= most else 1


if __name__ == "__main__":
    # With this, the judge compiles its libraries at each start, while Numba's bytecode is kept.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.exit(main())
