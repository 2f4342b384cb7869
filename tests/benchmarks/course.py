"""Each exercise's grading time, over vector-add's.

    python -m tests.benchmarks.course [--rounds N] [--sandbox NAME] [EXERCISE...]

Each time is that of a new `warpgrade grade` process, as a student runs it: the reference's own
times are cached, and the file graded is a copy of the reference. Runs of vector-add come in between
the others, so that a machine which slows down slows both. Exits 1 if a target is missed.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from warpgrade.exercise.catalogue import bundled_exercise, bundled_ids

UNIT = "vector-add"
MAX_MEDIAN, MAX_ANY = 2.0, 8.0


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


def ratios(names, rounds, sandbox):
    seconds_for(UNIT, sandbox)
    before = seconds_for(UNIT, sandbox)
    for name in names:
        seconds_for(name, sandbox)  # Fills the cache.
        each = []
        for _ in range(rounds):
            own, after = seconds_for(name, sandbox), seconds_for(UNIT, sandbox)
            each.append((own, 2 * own / (before + after)))
            before = after
        seconds, ratio = map(statistics.median, zip(*each, strict=True))
        print(f"{name:22} {seconds:6.2f} s {ratio:5.2f} times", flush=True)
        yield ratio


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
    options = parser.parse_args(arguments)
    found = list(ratios(options.exercises, options.rounds, options.sandbox))
    return verdict(found, options.max_median, options.max_any)


if __name__ == "__main__":
    sys.exit(main())
