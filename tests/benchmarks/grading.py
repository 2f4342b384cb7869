"""How long grading takes, and how much memory.

    python tests/benchmarks/grading.py [--rounds N] [--sandbox NAME] [--cuda] [EXERCISE...]

Exits 1 if a target is missed.
"""

import argparse
import contextlib
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from warpgrade.exercise.catalogue import find_exercise
from warpgrade.languages.cuda import CUDA

MAX_TIME_RATIO = 3.0
MAX_CUDA_RATIO = 1.5
MAX_MEMORY_BYTES = 2 * 2**30
SAMPLE_SECONDS = 0.05

BARE_COMPILE = """
import runpy, sys
from numba import cuda, float32
kernel = runpy.run_path(sys.argv[1])["add"]
vector = float32[::1]
assert ".entry" in cuda.compile_ptx(kernel, (vector, vector, vector), cc=(8, 0))[0]
"""
# With no driver, `cuda.jit` itself must be kept from looking for a card.
FIRST_FIVE = ["vector-add", "transpose", "reduce-sum", "histogram", "matmul"]
BARE_PRELUDE = "from numba import cuda; cuda.jit = lambda function: function\n"


def grade_command(exercise, submission, sandbox):
    options = ["--sandbox", sandbox, "--device", "virtual"]
    return [sys.executable, "-m", "warpgrade", "grade", exercise, str(submission), *options]


def seconds_for(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def time_ratio(rounds, sandbox):
    """Medians of runs taken in turns. Each round's file is new, so no cache can know it."""
    source = find_exercise("vector-add").reference.read_text()
    pairs = []
    with tempfile.TemporaryDirectory() as folder:
        edited = Path(folder, "mine.py")
        for _ in range(rounds + 1):
            guard = f"if i < out.size and i != {time.time_ns()}"
            edited.write_text(source.replace("if i < out.size", guard))
            bare = [sys.executable, "-c", BARE_PRELUDE + BARE_COMPILE, str(edited)]
            graded = grade_command("vector-add", edited, sandbox)
            pairs.append((seconds_for(bare), seconds_for(graded)))
    bare, graded = (statistics.median(column) for column in zip(*pairs[1:], strict=True))
    print(
        f"bare import and compile {bare:.2f} s, grading {graded:.2f} s: {graded / bare:.2f} times"
    )
    return graded / bare


def cuda_ratio(rounds, sandbox):
    """An edited `.cu` file's grading over the same in Numba, measured as `time_ratio` is."""
    exercise = find_exercise("vector-add")
    guards = {
        exercise.reference: "i < out.size",
        exercise.solutions / CUDA.sample_solution: "i < n",
    }
    seconds = {file: [] for file in guards}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds + 1):
            for file, guard in guards.items():
                # C++ has `and` too.
                edit = f"{guard} and i != {random.randrange(2**30, 2**31)}"
                edited = file.read_text().replace(guard, edit)
                (mine := Path(folder, f"mine{file.suffix}")).write_text(edited)
                seconds[file].append(seconds_for(grade_command(exercise.id, mine, sandbox)))
    numba, cuda = (statistics.median(each[1:]) for each in seconds.values())
    print(f"grading in Numba {numba:.2f} s, in CUDA C++ {cuda:.2f} s: {cuda / numba:.2f} times")
    return cuda / numba


def cuda_meets_targets(rounds, sandbox):
    ratio, exercise = cuda_ratio(rounds, sandbox), find_exercise("vector-add")
    with tempfile.TemporaryDirectory() as folder:
        peak = peak_memory(exercise, exercise.solutions / CUDA.sample_solution, folder)
    print(f"CUDA C++ takes {peak >> 20:,} MiB at most")
    return ratio <= MAX_CUDA_RATIO and peak <= MAX_MEMORY_BYTES


def resident_bytes(pid):
    """Of a process and all its descendants. Shared pages count in each, so this errs high."""
    total = 0
    with contextlib.suppress(OSError):
        process = Path("/proc", str(pid))
        total = int((process / "statm").read_text().split()[1]) * 4096
        for listing in process.glob("task/*/children"):
            total += sum(map(resident_bytes, listing.read_text().split()))
    return total


def peak_memory(exercise, submission, folder):
    """With the reference not yet cached, when the most processes are alive."""
    copy = Path(folder, exercise.id)
    shutil.copytree(exercise.folder, copy)
    shutil.copytree(exercise.solutions, copy / "solutions")
    (copy / "new.txt").write_text(str(time.time_ns()))
    command = grade_command(str(copy), submission, "local")
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exercises", nargs="*", default=FIRST_FIVE, help="for the memory")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sandbox", default="local", help="for the times")
    parser.add_argument("--cuda", action="store_true", help="compare CUDA C++ with Numba instead")
    options = parser.parse_args()
    if options.cuda:
        return 0 if cuda_meets_targets(options.rounds, options.sandbox) else 1
    met = time_ratio(options.rounds, options.sandbox) <= MAX_TIME_RATIO
    with tempfile.TemporaryDirectory() as folder:
        for exercise in map(find_exercise, options.exercises):
            peak = peak_memory(exercise, exercise.reference, folder)
            command = grade_command(exercise.id, exercise.reference, options.sandbox)
            seconds = min(seconds_for(command) for _ in range(2))
            print(f"{exercise.id:20} {seconds:5.2f} s {peak >> 20:6,} MiB at most")
            met &= peak <= MAX_MEMORY_BYTES
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
