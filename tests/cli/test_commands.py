"""The command as other programs see it: its output and its exit codes."""

import json
import os
import pty
import subprocess
import sys

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.sandbox.gpu import card_may_be_present

COMMAND = [sys.executable, "-m", "warpgrade"]
ADD = find_exercise("vector-add")
LOCAL = ["--sandbox", "local"]


def run(*arguments):
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True)


def test_the_version_is_the_packages(pytestconfig):
    assert run("--version").stdout == f"warpgrade {warpgrade.__version__}\n"
    project = (pytestconfig.rootpath / "pyproject.toml").read_text()
    assert f'version = "{warpgrade.__version__}"' in project


def test_list():
    ids = {item["id"] for item in json.loads(run("list", "--format", "json").stdout)}
    assert ids >= {"vector-add", "transpose", "reduce-sum", "histogram", "matmul"}
    assert "Transpose a matrix" in run("list").stdout


def test_nothing_heavy_is_imported_before_the_benches_start():
    code = "import sys, warpgrade.cli.app; from warpgrade import grade; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numba", "cupy", "pytest", "numpy", "docker"}.isdisjoint(modules)


def test_full_marks_are_exit_0_and_one_json_object():
    done = run("grade", ADD.id, ADD.reference, "--format", "json", *LOCAL)
    assert (done.returncode, json.loads(done.stdout)["score"], done.stderr) == (0, 100, "")


def test_less_is_exit_1_and_a_terminal_shows_progress():
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, "grade", ADD.id, ADD.starter, *LOCAL],
        stdout=subprocess.PIPE,
        stderr=theirs,
        text=True,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(theirs)
    progress = b""
    with pytest.raises(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
        while True:
            progress += terminal.read(4096)
    verdict = process.communicate()[0]
    assert process.returncode == 1
    assert b"Starting the virtual GPU" in progress
    assert verdict.count("Nothing was written to out.") == 1
    assert verdict.endswith("Score: 0 / 100\n")


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["vector_add", ADD.starter], 'Did you mean "vector-add"?'),
        ([ADD.id, "absent.py"], "absent.py: No such file"),
        ([ADD.id, ADD.starter, "--device", "tpu"], "tpu"),
    ],
)
def test_a_wrong_command_is_exit_2(arguments, words):
    done = run("grade", *arguments, "--format", "json")
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(card_may_be_present(), reason="is about machines with no card")
def test_the_graders_fault_is_exit_3_with_no_score():
    done = run("grade", ADD.id, ADD.reference, "--device", "cuda", "--format", "json", *LOCAL)
    result = json.loads(done.stdout)
    assert (done.returncode, result["status"], result["score"]) == (3, "error", None)
    assert "no working NVIDIA card" in done.stderr
