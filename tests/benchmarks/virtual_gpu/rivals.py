"""Times a workload in Numba's simulator and in Oclgrind."""

import os
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.virtual_gpu.workloads import WORKLOADS


def simulator_seconds(workload, size):
    command = [sys.executable, "-m", __name__, workload.name, str(size)]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    return float(subprocess.run(command, env=environment, capture_output=True, check=True).stdout)


def oclgrind_seconds(workload, size):
    """Time it with its race and uninitialised checks. Subtract a one-group run, for compiling."""
    grid, group = workload.launch(size)
    lines = [
        f"<size={array.nbytes} {'float' if array.dtype.kind == 'f' else 'int'}> "
        + " ".join(map(str, array.ravel()))
        for array in workload.arguments(size)
    ]

    def run(folder, grid, n):
        sizes = [" ".join(map(str, sides)) for sides in (grid, group)]
        Path(folder, "k.sim").write_text(
            "\n".join(["k.cl", "k", *sizes, *lines, f"<size=4> {n}\n"])
        )
        command = ["oclgrind-kernel", "--data-races", "--uninitialized", "--num-threads", "1"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        done = subprocess.run([*command, "k.sim"], cwd=folder, capture_output=True, check=True)
        assert not done.stderr, done.stderr.decode()[:2000]
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cl").write_text(workload.opencl)
        return run(folder, grid, size) - run(folder, group, 0)


if __name__ == "__main__":
    (chosen,) = (each for each in WORKLOADS if each.name == sys.argv[1])
    solve = runpy.run_path(str(chosen.source))["solve"]
    arrays = chosen.arguments(int(sys.argv[2]))
    start = time.process_time()
    solve(*arrays)
    print(time.process_time() - start)
