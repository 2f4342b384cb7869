"""What a tiny launch or copy costs a user, with every check on, against an earlier commit.

    python -m tests.benchmarks.launches [--commit COMMIT] [--rounds N] [PART...]

The parts are `run`, `grade`, `languages` and `growth`. Everything runs on one core, and the two
trees take turns. A figure of `run` is a median, and of `grade` the least.
Exits 1 if a target is missed.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.against import CHECKOUT, unpack
from warpgrade.toolchains.optional import INSTALLABLE

PROGRAMS = Path(__file__).with_name("tiny")
MIN_GAIN, MAX_GROWTH = 8.0, 12.0
BATCHES = 10
CORRECTNESS_POINTS = 60


class Tree:
    def __init__(self, folder, cache, data):
        paths = {"PYTHONPATH": folder / "grader", "WARPGRADE_CACHE": cache, "WARPGRADE_DATA": data}
        self._where = {"cwd": folder, "env": os.environ | {k: str(v) for k, v in paths.items()}}

    def _command(self, *words):
        return [sys.executable, "-m", "warpgrade", *map(str, words)]

    def start(self, program):
        """The program reads the name of a loop, runs it, and prints its number of turns."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        command = self._command("run", "--device=virtual", PROGRAMS / program)
        return subprocess.Popen(command, text=True, bufsize=1, **pipes, **self._where)

    def seconds_to_grade(self, launches, folder):
        (file := folder / "mine.py").write_text(solution_with(launches))
        words = "grade", "vector-add", file, "--device=virtual", "--sandbox=local", "--format=json"
        start = time.perf_counter()
        done = subprocess.run(self._command(*words), stdout=subprocess.PIPE, **self._where)
        assert json.loads(done.stdout)["score"] >= CORRECTNESS_POINTS, done.stdout
        return time.perf_counter() - start


def solution_with(launches):
    """Of vector-add. It makes this many launches at the speed size, and one in each test."""
    return (PROGRAMS / "solution.py").read_text().replace("20_000", str(launches))


def processor_seconds(pid):
    """Of a process and all its descendants. On a core of its own, that is the time it takes."""
    seconds = 0
    for task in Path("/proc", str(pid), "task").iterdir():
        seconds += int((task / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(map(processor_seconds, (task / "children").read_text().split()))
    return seconds


def microseconds(processes, loop, rounds):
    samples = [[] for _ in processes]
    for _ in range(rounds * BATCHES):
        for process, seconds in zip(processes, samples, strict=True):
            before = processor_seconds(process.pid)
            print(loop, file=process.stdin)
            turns = int(process.stdout.readline())
            seconds.append((processor_seconds(process.pid) - before) / turns)
    return [1e6 * statistics.median(seconds) for seconds in samples]


def show(title, now, before=None):
    against = f" {before:7.0f} µs {before / now:5.1f} times cheaper" if before else ""
    print(f"{title:40} {now:6.0f} µs{against}", flush=True)
    return before and before / now


def run(trees, rounds, folder):
    with trees[0].start("with_numba.py") as new, trees[1].start("with_numba.py") as old:
        loops = "launch", "launch with a new number", "upload", "download"
        gains = [show(f"run, Numba: {it}", *microseconds((new, old), it, rounds)) for it in loops]
    return gains[0] >= MIN_GAIN


def languages(trees, rounds, folder):
    programs = {"cupy": "with_cupy.py", "cuda": "with_cuda.cu", "triton": "with_triton.py"}
    for name, program in programs.items():
        if name not in INSTALLABLE or INSTALLABLE[name].is_installed:
            with trees[0].start(program) as process:
                show(f"run, {name}: launch", *microseconds([process], "launch", rounds))
    return True


def added_seconds(trees, counts, rounds, folder):
    """For each tree, what each number of launches adds to a grading with one."""
    samples = {(tree, count): [] for count in (1, *counts) for tree in trees}
    for _ in range(rounds):
        for (tree, count), seconds in samples.items():
            seconds.append(tree.seconds_to_grade(count, folder))
    return [[min(samples[it, n]) - min(samples[it, 1]) for n in counts] for it in trees]


def grade(trees, rounds, folder):
    """A launch at the speed size is recorded, and then replayed with counters."""
    count = 4000  # The earlier commit's ledger holds few more.
    (now,), (before,) = added_seconds(trees, [count], rounds, folder)
    show("grade, Numba: launch", 1e6 * now / count, 1e6 * before / count)
    return True


def growth(trees, rounds, folder):
    ((few, many),) = added_seconds(trees[:1], [5000, 50_000], rounds, folder)
    print(f"grade: 5,000 launches add {few:.2f} s, and 50,000 {many:.2f} s: {many / few:.1f} times")
    return many / few <= MAX_GROWTH


PARTS = {part.__name__: part for part in (run, languages, grade, growth)}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--commit", default="1bfb793")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args(arguments)
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)  # A sandbox runs as another user.
        places = {"new": CHECKOUT, "old": unpack(options.commit, folder)}
        trees = [Tree(at, folder / f"{it}-cache", folder / "data") for it, at in places.items()]
        met = [PARTS[part](trees, options.rounds, folder) for part in options.parts]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
