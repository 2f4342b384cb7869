"""`batch` on two cores against `grade` on each file in turn, and its memory as the class grows.

    python tests/benchmarks/batch_speed.py [--students N] [--small N] [--in-turn N]

The class repeats a mix of ten kinds of submission. Calls of `grade` share nothing, so only the
first few are timed, and their mean stands for the rest. The batch is timed whole, from its start
to its class page. Exits 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from classes import FULL_MARKS, MIX, command, descendants, status, submissions, write_download

MIN_SPEEDUP = 3.0
MAX_GROWTH = 1.05
SAMPLE_SECONDS = 0.25
LASTING_DEPTH = 2
"""Counts the batch's workers and their templates. Deeper processes last for one submission."""


def seconds_each_in_turn(folder, count):
    start = time.perf_counter()
    for number, (name, text) in enumerate(submissions(count)):
        (folder / name).write_text(text)
        graded = subprocess.run(command("grade", folder / name), stdout=subprocess.DEVNULL)
        if graded.returncode != (0 if MIX[number % len(MIX)] in FULL_MARKS else 1):
            sys.exit(f"grade ended with status {graded.returncode} on {name}.")
    return (time.perf_counter() - start) / count


def measure_batch(folder, count):
    """The batch's time in seconds, and the peak resident bytes of its long-lived processes."""
    download = write_download(folder / f"{count}.zip", count)
    arguments = command("batch", download, "--out", tempfile.mkdtemp(dir=folder))
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as batch:
        while batch.poll() is None:
            lasting = [batch.pid, *descendants(batch.pid, LASTING_DEPTH)]
            peak = max(peak, 1024 * sum(int(status(pid, "VmHWM") or 0) for pid in lasting))
            time.sleep(SAMPLE_SECONDS)
    if batch.returncode:
        sys.exit(f"batch ended with status {batch.returncode}.")
    return time.perf_counter() - start, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--small", type=int, default=2 * len(MIX), help="the class to compare with")
    parser.add_argument("--in-turn", type=int, default=len(MIX), help="calls of grade to time")
    parser.add_argument("--min-speedup", type=float, default=MIN_SPEEDUP)
    parser.add_argument("--max-growth", type=float, default=MAX_GROWTH)
    options = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as name:
        os.environ["WARPGRADE_DATA"] = name
        # The small class goes first and fills the caches, for both sides alike.
        _, small = measure_batch(Path(name), options.small)
        in_turn = seconds_each_in_turn(Path(name), options.in_turn)
        seconds, large = measure_batch(Path(name), options.students)
    each = seconds / options.students
    print(
        f"speed on {len(cores)} cores: grade {in_turn:.2f} s each, batch {each:.2f} s each: "
        f"{in_turn / each:.2f} times as fast (target {options.min_speedup:g})"
    )
    print(
        f"memory: {small >> 20:,} MiB for {options.small}, {large >> 20:,} MiB for "
        f"{options.students}: {large / small:.3f} times (target {options.max_growth:g})"
    )
    met = in_turn / each >= options.min_speedup and large / small <= options.max_growth
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
