"""The benchmark's kernels on this checkout's virtual GPU and on an earlier commit's, in turns.

    python -m tests.benchmarks.virtual_gpu.against COMMIT [NAME...]

Each time is the least of all turns. Exits 1 if a kernel is slower, by more than the noise.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.against import CHECKOUT, unpack
from tests.benchmarks.virtual_gpu.workloads import WORKLOADS

TURNS, LIMIT = 2, 1.05
_TIMES = re.compile(r"([\d.]+) ms checked, ([\d.]+) ms profiled")


def milliseconds(tree, name, cache):
    variables = {"PYTHONPATH": str(tree / "grader"), "WARPGRADE_CACHE": str(cache)}
    command = [sys.executable, "-m", "tests.benchmarks.virtual_gpu", "--alone", name]
    ran = subprocess.run(command, cwd=CHECKOUT, env=os.environ | variables, stdout=subprocess.PIPE)
    return [float(time) for time in _TIMES.search(ran.stdout.decode()).groups()]


def main(commit, *names):
    ratios = []
    with tempfile.TemporaryDirectory() as temporary:
        trees = CHECKOUT, unpack(commit, folder := Path(temporary))
        for name in names or [workload.name for workload in WORKLOADS]:
            turns = [
                [milliseconds(it, name, folder / "cache") for it in trees] for _ in range(TURNS)
            ]
            now, before = np.min(turns, axis=0)
            ratios.append(now / before)
            print(
                f"{name:12} checked {ratios[-1][0]:.2f}, profiled {ratios[-1][1]:.2f}", flush=True
            )
    return bool(np.max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
