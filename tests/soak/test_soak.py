"""Runs a short soak, and each submission that exceeds a limit in each sandbox."""

import subprocess
import sys

import pytest

import warpgrade
from tests.soak import submissions
from tests.soak.resources import Resources

pytestmark = pytest.mark.slow

EXCESSES = ("forks", "output", "disk", "memory", "endless compile")


def test_a_short_soak_leaves_nothing(pytestconfig):
    command = [sys.executable, "-m", "tests.soak", "9"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=pytestconfig.rootpath)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "warm: 6 sound, 3 faulty" in done.stdout


def test_what_is_left_would_show(tmp_path):
    before = Resources.now([tmp_path], None)
    with (tmp_path / "left").open("w"), subprocess.Popen(["cat"], stdin=subprocess.PIPE):
        gains = Resources.now([tmp_path], None).gained_since(before)
    assert (gains["processes"], gains["files"]) == (1, 1)
    assert gains["descriptors"] >= 2


@pytest.mark.parametrize("sandbox", ["local", pytest.param("docker", marks=pytest.mark.docker)])
def test_each_excess_gets_its_verdict_and_the_next_submission_is_unharmed(
    tmp_path, sandbox, request
):
    if sandbox == "docker":
        request.getfixturevalue("docker_sandbox")

    def grade(source, seconds):
        exercise = submissions.make_exercise(tmp_path / f"within-{seconds}", seconds)
        (tmp_path / "mine.py").write_text(source)
        return warpgrade.grade(exercise, tmp_path / "mine.py", device="virtual", sandbox=sandbox)

    for faulty in submissions.FAULTY:
        if faulty.name in EXCESSES:
            result = grade(faulty.source, faulty.seconds)
            assert faulty.matches(result.to_dict()), result.to_json()
    assert grade(submissions.CORRECT, submissions.LONG_SECONDS).status == "passed"
