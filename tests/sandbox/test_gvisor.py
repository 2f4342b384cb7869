"""The local sandbox in real gVisor, as root with no Landlock, namespaces or subreaper."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.sandbox.gvisor import under_gvisor, without_kernel_features
from warpgrade import paths
from warpgrade.device.virtual.stamp import cache_path
from warpgrade.device.virtual.warm import ensure_warm

pytestmark = pytest.mark.slow

FEATURES = """
from warpgrade.sandbox.confine import landlock, namespaces
from warpgrade.sandbox.supervisor.usage import JobProcesses
print(landlock.version(), namespaces.available(), JobProcesses().adopts_orphans)
"""
# The tests that depend on how gVisor differs. `test_docker.py` runs all of them on Linux.
CHOSEN_TESTS = {
    "containment": [
        "the_course_cannot_be_read",
        "a_secret_cannot_be_read_by_any_route",
        "the_hosts_environment_is_not_passed_on",
        "a_file_that_the_judge_holds_open_cannot_be_read",
        "a_kernel_cache_in_a_closed_home_can_still_be_read",
        "no_listener_can_be_reached",
        "no_other_process_can_be_signalled_traced_or_hobbled",
        "a_job_cannot_gain_privileges_or_leave_its_group",
    ],
    "limits": [
        "an_excess_is_stopped_and_named",
        "an_orphan_that_wakes_while_the_job_sleeps_is_measured",
        "a_job_that_ignores_signals_runs_out_of_time",
        "mapped_libraries_are_free",
        "files_outside_scratch_count_too_and_are_removed",
    ],
    "lifetime": [
        "stopping_leaves_nothing",
        "the_judges_death_leaves_nothing",
        "a_killed_supervisor_is_the_graders_fault_and_leaves_nothing",
    ],
}
READS_SECRETS = """
for path in {paths!r}:
    try:
        print("read", open(path).read(1))
    except OSError:
        print("hidden")
"""
GRADE_AND_LOOK = """
import json, os, subprocess, sys

def present():
    pids = [name for name in os.listdir("/proc") if name.isdigit()]
    return {*pids, *os.listdir(os.environ["TMPDIR"])}

before = present()
done = subprocess.run([sys.executable, "-m", "warpgrade", *sys.argv[1:]], stdout=subprocess.PIPE)
print(json.dumps([done.returncode, json.loads(done.stdout), [*present() - before]]))
"""


def output_of(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=1200, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("prefix", [without_kernel_features, under_gvisor])
def test_the_features_are_withheld(prefix):
    assert output_of([*prefix(), sys.executable, "-c", FEATURES]) == "0 False False\n"


def test_jobs_are_contained_limited_and_cleared_up(pytestconfig):
    command = [*under_gvisor(pytestconfig.rootpath), sys.executable, "-m", "pytest", "-q"]
    command += ["-o", "addopts=--import-mode=importlib", "--tb=short", "-k", "not none"]
    for file, names in CHOSEN_TESTS.items():
        command += [f"tests/sandbox/test_{file}.py::test_{name}" for name in names]
    only = {"WARPGRADE_TEST_MECHANISMS": "local", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    said = output_of(command, cwd=pytestconfig.rootpath, env=os.environ | only)
    assert "skipped" not in said


def test_a_checkout_in_roots_home_grades_hides_and_leaves_nothing(tmp_path):
    home = tmp_path / "root"
    home.mkdir(mode=0o700)
    checkout = home / "warpgrade"
    shutil.copytree(paths.PACKAGE, checkout / "grader/warpgrade")
    for part in ("exercises", "solutions"):
        shutil.copytree(paths.bundled(part), checkout / part)
    with (checkout / "exercises/vector-add/exercise.yaml").open("a") as spec:
        spec.write("time_limit: 120\n")  # In gVisor, waiting for a core counts against it.
    ensure_warm()
    shutil.copytree(cache_path(), home / "cache/virtual" / cache_path().name)
    reference = checkout / "solutions/vector-add/reference.py"
    secrets = [reference, checkout / "exercises/vector-add/hidden_tests.py", "/proc/1/environ"]
    work = home / "mine.py"
    work.write_text(reference.read_text() + READS_SECRETS.format(paths=[*map(str, secrets)]))
    places = {"PYTHONPATH": f"{checkout}/grader", "WARPGRADE_CACHE": f"{home}/cache"}

    command = [sys.executable, "-c", GRADE_AND_LOOK, "grade", "vector-add", work, "--seed=5"]
    command += ["--device=virtual", "--sandbox=auto", "--format=json"]
    no_docker = {"DOCKER_HOST": f"unix://{home}/absent.sock"}
    options = {"cwd": checkout, "env": os.environ | places | no_docker}

    # This also measures the reference, which would double the time in gVisor.
    _, on_linux, _ = json.loads(output_of(command, **options))
    status, result, left = json.loads(output_of([*under_gvisor(), *command], **options))

    assert (status, result["score"], result["sandbox"], left) == (0, 100, "local", []), result
    assert result == on_linux
    assert result["printed"].split() == ["hidden"] * len(secrets)
