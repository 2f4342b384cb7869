"""Runs modules of the suite under `warpgrade run`, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

SUITE = Path(find_spec("numba_cuda").origin).parent / "numba/cuda/tests/cudapy"
COURSE_MODULES = (
    *("atomics", "warp_ops", "sm", "sync", "math", "vectorize", "gufunc", "random", "reduction"),
    *("intrinsics", "localmem", "constmem", "operator", "casting", "laplace", "blackscholes"),
    *("montecarlo", "mandel", "transpose", "device_func", "cooperative_groups", "array", "slicing"),
)
MODULE_SECONDS = 900
PASSING = Path(__file__).with_name("passing.txt")
"""Each test of those modules that passes, as its module and its name."""


@dataclass(frozen=True)
class Verdict:
    test: str
    outcome: str
    """`passed`, `failed` or `skipped`."""
    reason: str


@dataclass(frozen=True)
class ModuleRun:
    module: str
    verdicts: tuple[Verdict, ...]
    findings: tuple[dict, ...]
    """The errors that Warpgrade saw. They do not fail a test, and some tests earn them."""

    @property
    def passed(self):
        return sum(verdict.outcome == "passed" for verdict in self.verdicts)


def all_modules():
    return sorted(path.stem.removeprefix("test_") for path in SUITE.glob("test_*.py"))


def run_module(module, patterns=()):
    with tempfile.TemporaryDirectory() as folder:
        # Tests find their data by the path of their own file.
        Path(folder, "data").symlink_to(SUITE.with_name("data"))
        Path(folder, SUITE.name).mkdir()
        copy = shutil.copy(SUITE / f"test_{module}.py", Path(folder, SUITE.name))
        report, results = Path(folder, "report.json"), Path(folder, "results.json")
        script = Path(__file__).with_name("one_module.py")
        command = [sys.executable, "-m", "warpgrade", "run", "--report", report, script]
        command += [copy, results, *patterns]
        try:
            subprocess.run(command, cwd=folder, capture_output=True, timeout=MODULE_SECONDS)
        except subprocess.TimeoutExpired:
            print(f"{module} took more than {MODULE_SECONDS} s", file=sys.stderr)
        outcomes = _read(results) or {module: ["failed", "the module has no test that loads"]}
        findings = _read(report).get("findings", [])
    verdicts = (
        Verdict(test.removeprefix(f"numba.cuda.tests.cudapy.test_{module}."), *outcome)
        for test, outcome in outcomes.items()
    )
    errors = (finding for finding in findings if finding["severity"] == "error")
    return ModuleRun(module, tuple(verdicts), tuple(errors))


def run_modules(modules, patterns=(), jobs=None):
    with ThreadPoolExecutor(jobs or os.cpu_count()) as pool:
        yield from pool.map(lambda module: run_module(module, patterns), modules)


def passing_names(runs):
    verdicts = ((run.module, verdict) for run in runs for verdict in run.verdicts)
    return {f"{module} {each.test}" for module, each in verdicts if each.outcome == "passed"}


def _read(path):
    return json.loads(path.read_text() or "{}") if path.exists() else {}
