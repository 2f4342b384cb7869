"""Runs each fuzzer's first seeds, and checks that crashes, hangs and exceptions are reported."""

import subprocess
import sys

import pytest

from tests.fuzz import protocol, ptx, spec

REPORTS_FAILURES = """
import ctypes
from tests.fuzz import campaign, spec
from tests.fuzz.guard_pages import guarded_buffers
from warpgrade.device.virtual.runtime import memory

def overrun():
    with guarded_buffers(1):
        buffer = memory.zeros(640)
        ctypes.memset(buffer.ctypes.data + 640, 0, 1)

def spin():
    while True: pass

campaign.HANG_SECONDS = 0.3
spec.try_case = lambda seed: [overrun, spin, lambda: 1 / 0][seed]()
for seed in range(3):
    print(campaign.campaign("spec", seed, 0).failures)
"""


@pytest.fixture
def python(pytestconfig):
    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)

    return run


@pytest.mark.parametrize(
    "target, cases, outcomes",
    [
        (ptx, 200, {"ran", "out-of-bounds", "CUDA_ERROR_INVALID_PTX"}),
        (protocol, 40, {"ended in good order", "ended on a damaged frame"}),
        (spec, 300, {"loaded", "refused"}),
    ],
    ids=["ptx", "protocol", "spec"],
)
def test_the_first_seeds(target, cases, outcomes):
    assert {target.try_case(seed) for seed in range(cases)} >= outcomes


@pytest.mark.slow
def test_the_command(python):
    done = python("-m", "tests.fuzz", "spec", "0", "--first", "5")
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "spec: 1 cases from seed 5")


@pytest.mark.slow
def test_an_overrun_a_hang_and_an_exception_are_each_reported_with_their_seed(python):
    crash, hang, error = python("-c", REPORTS_FAILURES).stdout.splitlines()
    assert (crash, hang) == ("[(0, 'a crash (-11)')]", "[(1, 'a hang')]")
    assert "ZeroDivisionError" in error
