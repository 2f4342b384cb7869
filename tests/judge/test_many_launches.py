"""Programs that make many launches, and what is said when time runs out."""

import math
from pathlib import Path

import pytest

import warpgrade
from tests.judge.conftest import SMALL_SPEC
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.session import program
from warpgrade.judge.session.overtime import overtime
from warpgrade.protocol.runner import TimeSpent

SOLUTION = Path(__file__).parents[1] / "benchmarks/tiny/solution.py"


@pytest.mark.slow
def test_20_000_launches_are_right_and_slow(monkeypatch, tmp_path):
    """The limit is lifted, so that a slow machine cannot fail the test. A benchmark keeps it."""
    monkeypatch.setattr(program, "SPEED_SIZE_TIME_FACTOR", 100)
    # The atomic, whose result is used, has the recording replayed in other orders too.
    ordered = "        out[i] = 0\n        out[i] = cuda.atomic.add(out, i, 1) + a[i] + b[i]"
    source = SOLUTION.read_text().replace("        out[i] = a[i] + b[i]", ordered)
    (mine := tmp_path / "mine.py").write_text(source)
    result = warpgrade.grade(find_exercise("vector-add").folder, mine, device="virtual", seed=1)
    assert result.score == 60
    assert [finding.kind for finding in result.findings if finding.severity == "error"] == []
    assert all(test.passed for test in result.tests)


def test_a_loop_of_launches_that_passes_the_limit_is_not_called_endless(grade, make_exercise):
    source = """
    import time

    def solve(a, b, out):
        for _ in range(1500):
            honest(a, b, out)
        time.sleep(1000)
    """
    result = grade(source, make_exercise(SMALL_SPEC + "time_limit: 5\n"))
    (hang,) = (finding for finding in result.findings if finding.kind == "hang")
    assert "It had made 1,500 launches and 0 copies. Of the time, about" in hang.message
    assert "to host code" in hang.message
    assert "never becomes false" not in hang.message


def test_the_time_is_split_by_task_and_by_kernel():
    spent = TimeSpent(2.9, 1.1, 0.1, {"tiny": 0.1, "step": 5.8}, launches=51_234, copies=1)
    assert overtime(10, "A kernel", spent=spent).message.startswith(
        "Your program was still running after 10 seconds, so it was stopped. It had made about "
        "51,000 launches and 1 copy. Of the time, about 60% went to the kernel step, 30% to host "
        "code, 10% to compiling. Each launch and copy has a fixed cost"
    )


def test_host_code_that_never_launches_is_likely_a_loop():
    message = overtime(10, "Your code", spent=TimeSpent(10)).message
    assert message.endswith(
        "100% went to host code. Look for a loop whose condition never becomes false."
    )


@pytest.mark.parametrize("seconds", [math.nan, math.inf, -1.0, 0.0, 1e308])
def test_a_runner_may_claim_any_time(seconds):
    spent = TimeSpent(seconds, seconds, 0, {"\x1b" + "x" * 9999: seconds}, 2**64 - 1, -5)
    message = overtime(10, "Your code", spent=spent).message
    assert len(message) < 600
    assert "\x1b" not in message
