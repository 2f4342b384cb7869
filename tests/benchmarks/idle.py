"""How much of a core a grading uses while its submission sleeps, or spins.

    python -m tests.benchmarks.idle [--sandbox NAME] [--crowd N] [--seconds S] [--target PERCENT]

It reads the kernel's processor clock of every process of one `warpgrade grade`: the judge, both
supervisors, the runner and the device. A runner that spins is left out, and so is Docker's daemon.
`--crowd` idle processes fill /proc meanwhile. Then, to show that sleep buys a job no slack, it
times how long one lives past its memory limit. Exits 1 unless the sleeping grading is under target.
"""

import argparse
import contextlib
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from docker.errors import NotFound

from tests.benchmarks.classes import EXERCISE, children, descendants, status
from tests.sandbox.jobs import containers_of, eventually, run
from warpgrade.sandbox import Limits, choose
from warpgrade.sandbox.docker.containers import connect

SETTLING_SECONDS = 1.0
MAX_SECONDS = 15.0
"""The submission has to stay within the time limit of one call."""
SUBMISSION = """
import ctypes, time
from numba import cuda

def solve(a, b, out):
    ctypes.CDLL(None).prctl(15, b"waiting")  # PR_SET_NAME tells the benchmark that it may begin.
    {wait}
"""
WAKING = """
own_kib = int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])
ballast = b"x" * (63 * 2**20 - 1024 * own_kib)
time.sleep({seconds})
block = b"x" * 2**20
while True:
    print(time.monotonic())
    time.sleep(0.001)
"""


@contextlib.contextmanager
def idle_processes(count):
    """Each waits on one pipe, so they end with this process however it ends."""
    reading, writing = os.pipe()
    crowd = [subprocess.Popen(["cat"], stdin=reading) for _ in range(count)]
    os.close(reading)
    try:
        yield
    finally:
        os.close(writing)
        for process in crowd:
            process.wait()


@contextlib.contextmanager
def grading(sandbox, wait):
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder, "mine.py")
        work.write_text(SUBMISSION.format(wait=wait))
        command = [sys.executable, "-m", "warpgrade", "grade", EXERCISE.id, work]
        command += ["--device", "virtual", "--sandbox", sandbox.name]
        environment = os.environ | {"WARPGRADE_DATA": folder}
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=environment) as judge:
            try:
                yield judge
            finally:
                judge.kill()


def supervisors_of(judge, sandbox):
    if judge.poll() is not None:
        sys.exit(f"grade ended early, with status {judge.returncode}.")
    if sandbox.name != "docker":
        return children(judge.pid)
    # The reference's containers, which come first, may go between the listing and the look.
    with connect() as client, contextlib.suppress(NotFound):
        found = map(client.inspect_container, containers_of(sandbox, judge.pid))
        return [pid for container in found if (pid := container["State"]["Pid"])]
    return []


def processor_seconds(pids):
    """By the clock that `clock_getcpuclockid` names, which counts nanoseconds and not ticks."""
    return sum(time.clock_gettime(~pid << 3 | 2) for pid in pids)


def percent_of_a_core(sandbox, wait, seconds):
    with grading(sandbox, wait) as judge:

        def jobs():
            return [pid for each in supervisors_of(judge, sandbox) for pid in descendants(each)]

        def runners():
            return [pid for pid in jobs() if status(pid, "Name") == "waiting"]

        eventually(runners, seconds=600)
        time.sleep(SETTLING_SECONDS)
        parts = {
            "judge": [judge.pid],
            "supervisors": supervisors_of(judge, sandbox),
            "runner": runners(),
            "device": set(jobs()) - set(runners()),
        }
        start = time.monotonic()
        before = {name: processor_seconds(pids) for name, pids in parts.items()}
        time.sleep(seconds)
        used = {name: processor_seconds(pids) - before[name] for name, pids in parts.items()}
        return {name: 100 * each / (time.monotonic() - start) for name, each in used.items()}


def milliseconds_past_limit(sandbox):
    """For a job that sleeps just under its memory limit, and then takes a little more."""
    source = WAKING.format(seconds=random.uniform(0.3, 1.3))
    ending = run(sandbox, source, limits=Limits(memory_bytes=64 * 2**20))
    assert ending.cause == "memory", ending
    times = [float(line) for line in ending.output.split("\n")[:-1]] or [0]
    return 1000 * (times[-1] - times[0])


def report(state, percents):
    parts = ", ".join(f"{name} {percent:.2f}" for name, percent in percents.items())
    print(f"{state}: {sum(percents.values()):.2f}% of a core ({parts})", flush=True)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", default="local")
    parser.add_argument("--crowd", type=int, default=2000)
    parser.add_argument("--seconds", type=float, default=10, help=f"up to {MAX_SECONDS:g}")
    parser.add_argument("--target", type=float, default=2, help="in percent of a core")
    parser.add_argument("--wakings", type=int, default=20, help="jobs that pass their limit")
    options = parser.parse_args(arguments)
    sandbox, seconds = choose(options.sandbox), min(options.seconds, MAX_SECONDS)
    with idle_processes(options.crowd):
        asleep = percent_of_a_core(sandbox, "time.sleep(600)", seconds)
        report("asleep", asleep)
        spinning = percent_of_a_core(sandbox, "while True: pass", seconds)
        del spinning["runner"]
        report("spinning", spinning)
        lives = [milliseconds_past_limit(sandbox) for _ in range(options.wakings)]
    print(f"past the memory limit: median {statistics.median(lives):.0f} ms, most {max(lives):.0f}")
    return 0 if sum(asleep.values()) < options.target else 1


if __name__ == "__main__":
    sys.exit(main())
