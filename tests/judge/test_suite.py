"""Hidden tests under pytest, from inside this pytest."""

import os
import sys

import pytest

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.harness.suite import collect_tests

SPEC = """
format: 1
title: Copy
arguments:
  out: {dtype: float32, shape: [n], role: output}
correctness: {points: 1}
speed: {size: {virtual: {n: 99}}}
"""
SIZED = "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_size(run, n): run(n)\n"


def exercise_with(folder, tests):
    folder.mkdir(exist_ok=True)
    (folder / "exercise.yaml").write_text(SPEC)
    (folder / "hidden_tests.py").write_text(tests)
    return find_exercise(folder)


def calls_made(exercise):
    with collect_tests(exercise) as suite:
        calls = []
        (timed,) = (each.case for each in suite.timed)
        for case in (*suite.cases, timed.at({"n": 99}), timed):
            assert suite.execute(case, calls.append, None) is None
        return calls


def test_the_first_test_with_the_sizes_parameters_is_run_for_speed(tmp_path):
    tests = f"def test_other(run): run('other')\n{SIZED}"
    assert calls_made(exercise_with(tmp_path, tests)) == ["other", 1, 2, 99, 1]


def test_a_marked_test_without_parameters_is_run_for_speed_alone(tmp_path):
    tests = f"{SIZED}@pytest.fixture\ndef twice(n): return 2 * n\n"
    tests += "@pytest.mark.speed\ndef test_speed(run, twice): run(twice)"
    assert calls_made(exercise_with(tmp_path, tests)) == [1, 2, 198, 198]


def test_the_users_pytest_setup_has_no_say_and_no_trace_is_left(tmp_path, monkeypatch, capfd):
    (tmp_path / "conftest.py").write_text("raise SystemExit")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-flag")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k nothing")
    monkeypatch.setenv("PYTEST_PLUGINS", "no_such_plugin")
    for number in (5, 6):
        tests = f"print('noise')\nfrom beside import N\n{SIZED.replace('run(n)', 'run(N)')}"
        exercise = exercise_with(tmp_path / str(number), tests)
        (exercise.folder / "beside.py").write_text(f"N = {number}")
        before = set(tmp_path.rglob("*")), dict(os.environ), list(sys.path)
        assert set(calls_made(exercise)) == {number}
        assert (set(tmp_path.rglob("*")), dict(os.environ), sys.path) == before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "tests, words",
    [
        ("x = 1\ndef test(:", ":2: SyntaxError"),
        ("x = 1\nimport absent", ":2: ModuleNotFoundError"),
        ("x = 1\n1 / 0", ":2: ZeroDivisionError"),
        ("import sys\nsys.exit(0)", ":2: SystemExit"),
        (SIZED.replace("'n'", "'m'"), "no argument 'm'"),
        ("def check(run): pass", ":1: there are no tests"),
        ("def test_one(run): pass", "needs the parameters that the spec names there: n"),
    ],
)
def test_broken_tests_are_named_with_their_line(tmp_path, tests, words):
    with pytest.raises(ExerciseError, match=r"hidden_tests\.py") as caught:
        calls_made(exercise_with(tmp_path, tests))
    assert words in str(caught.value)


def test_ctrl_c_in_a_test_gets_out_of_pytest(tmp_path):
    exercise = exercise_with(tmp_path, SIZED.replace("run(n)", "raise KeyboardInterrupt"))
    with pytest.raises(KeyboardInterrupt):
        calls_made(exercise)
