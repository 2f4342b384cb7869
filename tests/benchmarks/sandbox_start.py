"""What each sandbox adds to the life of a job that does nothing.

python tests/benchmarks/sandbox_start.py [RUNS]
"""

import socket
import statistics
import subprocess
import sys
import time

from warpgrade.sandbox import Job, SandboxError, choose


def empty_job(sandbox):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = sandbox.start(Job("warpgrade.sandbox.run_source", {"source": theirs}))
    ending = process.wait(120)
    assert (ending.cause, ending.code) == ("exit", 0), ending


def bare_python():
    """With the imports that the runner and the device need in any case."""
    subprocess.run([sys.executable, "-c", "import ctypes, pathlib, warpgrade.protocol"], check=True)


def main(runs):
    contenders = {"bare Python": bare_python}
    for name in ("none", "local", "docker"):
        try:
            contenders[name] = lambda sandbox=choose(name): empty_job(sandbox)  # noqa: B008
        except SandboxError as error:
            print(f"{name}: {error}")
    seconds = {name: [] for name in contenders}
    for _ in range(runs):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    bare = statistics.median(seconds["bare Python"])
    for name, samples in seconds.items():
        median = statistics.median(samples)
        print(f"{name:12} {median * 1000:6.0f} ms {median / bare:6.2f} x")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 15)
