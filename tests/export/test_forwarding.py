"""A bundle that forwards to a real `warpgrade serve`."""

import json
import os
import re
import subprocess
import sys
import zipfile

import pytest

from tests.export import contracts
from tests.service.harness.course import RIGHT, WRONG, write_course
from tests.service.harness.processes import Deployment
from warpgrade.client import send_request
from warpgrade.exercise.catalogue import open_exercise
from warpgrade.export.bundle.exporting import COMPILERS, export_bundle
from warpgrade.export.bundle.job import run_job
from warpgrade.export.bundle.task import Forwarding, Task
from warpgrade.export.interface import platform_named

pytestmark = pytest.mark.slow


def post(service, path, **body):
    headers = {"Authorization": f"Bearer {service.token}", "Content-Type": "application/json"}
    url = f"{service.url}/api/v1/{path}"
    with send_request(url, headers, 60, data=json.dumps(body)) as answer:
        answer.raise_for_status()
        return answer.json()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    with Deployment(folder, WARPGRADE_COURSE=str(write_course(folder / "course"))) as deployment:
        deployment.serve("--sandbox", "local")
        post(deployment, "assignments", slug="once", exercise="double", attempt_limit=1)
        yield deployment


def test_gradescope_forwards_as_the_student_and_a_regrade_is_free(service, tmp_path, monkeypatch):
    token = post(service, "tokens", username="gradescope", role="platform")["token"]
    monkeypatch.setenv("WARPGRADE_TOKEN", token)
    exercise, forwarding = open_exercise(service.folder / "course/double"), (service.url, "once")
    export_bundle(platform_named("gradescope"), exercise, tmp_path / "b", Forwarding(*forwarding))
    monkeypatch.delenv("WARPGRADE_TOKEN")
    with zipfile.ZipFile(tmp_path / "b") as archive:
        archive.extractall(tmp_path / "source")
    environment = os.environ | {"WARPGRADE_PYTHON": sys.executable}
    install = ["sh", tmp_path / "source/installer/install.sh", tmp_path / "home"]
    subprocess.run(install, env=environment, check=True)
    (tmp_path / "submission").mkdir()

    def submit(number, source):
        (tmp_path / "submission/mine.py").write_text(source)
        metadata = {"id": number, "users": [{"email": "student@example.invalid"}]}
        (tmp_path / "submission_metadata.json").write_text(json.dumps(metadata))
        command = [tmp_path / "home/run", "gradescope", tmp_path / "source/task", tmp_path]
        traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
        return subprocess.run(command, capture_output=True, text=True, env=traced)

    results = tmp_path / "results/results.json"
    for _ in range(2):
        done = submit(1, RIGHT)
        assert done.returncode == 0, done.stderr[-2000:]
        reading = contracts.gradescope(results.read_text())
        assert reading.percent == 100
        assert "Seed: withheld" in reading.shown and token not in results.read_text()
    imported = re.findall(r"^import time:.*\| +(\S+)$", done.stderr, re.MULTILINE)
    imported = imported[imported.index("site") :]  # Before it come the packages' own .pth files.
    assert "rich" in imported and not [name for name in imported if name.startswith(COMPILERS)]
    assert service.get("/api/v1/submissions").count("student@example.invalid") == 1

    refused = submit(2, WRONG)
    assert (refused.returncode, results.exists()) == (3, False)
    assert "No attempts are left" in refused.stderr


def test_a_platform_that_names_no_student_is_not_held_to_one_attempt(service, tmp_path):
    task = Task(tmp_path / "tests", "double", Forwarding(service.url, "once"))
    task.save()
    task.token.write_text(post(service, "tokens", username="pl", role="platform")["token"])
    (tmp_path / "student").mkdir()
    for source, percent in ((WRONG, 0), (RIGHT, 100)):
        (tmp_path / "student/solution.py").write_text(source)
        assert run_job(platform_named("prairielearn"), task.folder, tmp_path) == 0
        reading = contracts.prairielearn((tmp_path / "results/results.json").read_text())
        assert reading.percent == percent, reading.shown


def test_a_public_bundle_takes_the_students_own_token(service, tmp_path, monkeypatch):
    task = Task(tmp_path / "task", "double", Forwarding(service.url, "once"))
    task.save()
    (checkout := tmp_path / "checkout").mkdir()
    (checkout / "mine.py").write_text(RIGHT)
    monkeypatch.delenv("WARPGRADE_TOKEN", raising=False)
    assert run_job(platform_named("classroom50"), task.folder, checkout) == 3
    monkeypatch.setenv("WARPGRADE_TOKEN", post(service, "tokens", username="student")["token"])
    assert run_job(platform_named("classroom50"), task.folder, checkout) == 0
    assert json.loads((checkout / "result.json").read_text())["score"] == 100
