import subprocess
import sys

import pytest


@pytest.mark.slow
def test_the_benchmark_runs_and_both_builds_multiply(cuda_toolchain):
    command = [sys.executable, "-m", "tests.benchmarks.checked_build", "--size=64", "--target=inf"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.count("checked") == 4
