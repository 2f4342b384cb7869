"""The soak and the benchmark, run small."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def run(script, options):
    path = Path(__file__).parents[1] / "benchmarks" / script
    return subprocess.run([sys.executable, path, *options.split()], capture_output=True, text=True)


def test_a_batch_killed_twice_ends_as_an_unbroken_one():
    done = run("batch_kills.py", "--students 5 --jobs 1")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("speedup", "growth", "status"), [(0, "inf", 0), ("inf", 0, 1)])
def test_the_benchmark_measures_speed_and_memory_against_its_targets(speedup, growth, status):
    """Each target is one that every run meets, or that none does."""
    targets = f"--min-speedup {speedup} --max-growth {growth}"
    done = run("batch_speed.py", f"--students 1 --small 1 --in-turn 1 {targets}")
    assert (done.returncode, done.stderr) == (status, "")
    assert re.search(r"[\d.]+ times as fast.*\nmemory: [1-9]", done.stdout)
