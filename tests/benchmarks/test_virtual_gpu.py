import shutil
import subprocess
import sys

import pytest

from tests.benchmarks.virtual_gpu.workloads import WORKLOADS
from tests.machine import lacking


@pytest.mark.slow
def test_the_benchmark_runs_and_every_rival_takes_part(cuda_toolchain):
    if not shutil.which("oclgrind-kernel"):
        lacking("needs Oclgrind")
    command = [sys.executable, "-m", "tests.benchmarks.virtual_gpu", "--small"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("Oclgrind") == ran.stdout.count("simulator") + 2 == len(WORKLOADS)
