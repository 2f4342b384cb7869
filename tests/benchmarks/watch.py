"""How long `watch` takes from a save to its verdict, against a bare Python that only compiles.

    python -m tests.benchmarks.watch [--rounds N] [--sandbox NAME]

Exits 1 unless the verdict comes sooner.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.grading import BARE_COMPILE, BARE_PRELUDE, seconds_for
from warpgrade.exercise.catalogue import find_exercise

QUIET_SECONDS = 0.3


def read_verdict(watch):
    for line in watch.stdout:
        if line.startswith("Score:"):
            return line.strip()
    raise SystemExit("watch ended without a verdict")


def busy_processes():
    """Yield the state of each runner or device, in any sandbox, that is running right now."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if b"warpgrade.sandbox.supervisor" in (process / "cmdline").read_bytes():
                yield from (process / "stat").read_text().rpartition(") ")[2][0].strip("SZ")
        except OSError:
            continue


def wait_for_prewarming(most_seconds):
    """Wait as a thinking student would. Starting sessions would slow the bare Python too."""
    deadline, quiet_since = time.monotonic() + most_seconds, time.monotonic() + 1
    while time.monotonic() < min(deadline, quiet_since + QUIET_SECONDS):
        time.sleep(0.02)
        if any(busy_processes()):
            quiet_since = max(quiet_since, time.monotonic())


def measure(folder, rounds, sandbox):
    """Time `watch` and bare Python in turns. Each round's kernel is new, so nothing is cached."""
    source, edited = find_exercise("vector-add").reference.read_text(), folder / "mine.py"
    edited.write_text(source)
    command = [sys.executable, "-m", "warpgrade", "watch", "vector-add", str(edited)]
    command += ["--sandbox", sandbox, "--device", "virtual"]
    bare = [sys.executable, "-c", BARE_PRELUDE + BARE_COMPILE, str(edited)]
    environment = os.environ | {"WARPGRADE_DATA": str(folder)}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, text=True, env=environment) as watch:
        try:
            read_verdict(watch)
            for _ in range(rounds):
                wait_for_prewarming(most_seconds=10)
                bare_seconds = seconds_for(bare)
                guard = f"if i < out.size and i != {time.time_ns()}"
                start = time.perf_counter()
                edited.write_text(source.replace("if i < out.size", guard))
                verdict = read_verdict(watch)
                yield bare_seconds, time.perf_counter() - start
                if not verdict.endswith("Full marks."):
                    raise SystemExit(f"the reference got {verdict}")
        finally:
            watch.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--sandbox", default="local")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        pairs = list(measure(Path(folder), options.rounds, options.sandbox))
    for summary in (min, statistics.median):
        bare, watched = (summary(column) for column in zip(*pairs, strict=True))
        print(
            f"{summary.__name__:6}  bare import and compile {bare:.2f} s, "
            f"save to verdict {watched:.2f} s: {watched / bare:.2f} times"
        )
    return 0 if watched < bare else 1


if __name__ == "__main__":
    sys.exit(main())
