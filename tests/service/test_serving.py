"""`warpgrade serve`, `worker` and `submit`, as their users run them."""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
import urllib.error
from pathlib import Path

import pytest

from tests.service.harness.processes import COMMAND, Deployment, descendants
from tests.service.harness.waiting import until
from warpgrade.client import Refused, Service
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.paths import bundled

SOLUTIONS = bundled("solutions") / "vector-add"


def warpgrade(*arguments, **environment):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def without_the_extra(*arguments, **environment):
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['django', 'ninja', 'dbos']))\n"
        "from warpgrade.cli import main; main()"
    )
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_from_an_empty_folder_to_a_score_and_a_clean_stop(tmp_path):
    with Deployment(tmp_path) as service:
        service.serve("--sandbox", "local")
        assert service.link.startswith(service.url)
        for name in ("secret-key", "warpgrade.sqlite3"):
            assert stat.S_IMODE((service.data / name).stat().st_mode) == 0o600
        assert "/api/v1/submissions" in json.loads(service.get("/api/v1/openapi.json"))["paths"]
        assert "body" in service.get("/static/admin/css/base.css")
        listening_on_loopback = f"0100007F:{service.port:04X} 00000000:0000 0A"
        assert listening_on_loopback in Path("/proc/net/tcp").read_text()

        access = {"WARPGRADE_SERVER": service.url, "WARPGRADE_TOKEN": service.token}
        wrong = without_the_extra("submit", "vector-add", SOLUTIONS / "wrong_no_guard.py", **access)
        assert wrong.returncode == 1, wrong.stderr
        assert "out-of-bounds  wrong_no_guard.py:" in wrong.stdout

        folder = tmp_path / "work"
        folder.mkdir()
        shutil.copy(SOLUTIONS / "reference.py", folder / "mine.py")
        client = Service(service.url, service.token)
        result = client.grade("vector-add", folder, key="once")
        assert (result.status, result.sandbox, result.speed.basis) == (
            "passed",
            "local",
            "modelled",
        )
        receipt = client.submit("vector-add", folder, key="once")
        assert receipt.attempt == 2
        assert result.to_dict() == client.result(receipt.id)
        assert "mine.py" in client.report(receipt.id)
        assert json.loads(service.get("/health"))["workers"] == {"modelled": 1, "measured": 0}
        assert 'warpgrade_submissions{status="graded"} 2.0' in service.get("/metrics")

        shutil.copy(SOLUTIONS / "wrong_no_guard.py", folder / "mine.py")
        shutil.copy(bundled_exercise("vector-add").starter, folder / "starter.py")
        chosen = without_the_extra("submit", "vector-add", folder, **access).stdout
        assert "starter.py is the untouched starter" in chosen
        assert "out[i] = " in chosen, "the finding quotes its line"

        (tmp_path / "large.py").write_bytes(b"#" * 2**24)
        with pytest.raises(Refused) as refusal:
            client.submit("vector-add", tmp_path / "large.py")
        assert refusal.value.code == "too-large"

        family = descendants(service.server.process.pid)
        assert family
        assert service.server.stop() == 0
        until(lambda: not any(map(is_running, family)), "every child to end")
        assert "Traceback" not in service.server.log.read_text()
        assert (service.data / "warpgrade.sqlite3-wal").stat().st_size == 0


@pytest.mark.slow
def test_a_restart_prints_no_secret_and_a_killed_server_leaves_no_worker(tmp_path):
    with Deployment(tmp_path) as service:
        service.serve("--sandbox", "local")
        key = (service.data / "secret-key").read_text()
        until(lambda: '"modelled": 1' in service.get("/health"), "the worker")
        family = descendants(service.server.process.pid)
        service.server.kill()
        until(lambda: not any(map(is_running, family)), "every child to end")

        service.serve("--workers", 0)
        assert not re.search("wg_|/sign-in/", service.server.log.read_text())
        assert (service.data / "secret-key").read_text() == key
        again = warpgrade(
            "serve", "--data", service.data, "--port", service.port, "--sign-in", "jo"
        )
        assert "jo" in service.get(re.search(r"/sign-in/\S+", again.stdout)[0])
        assert "jo" in service.get("/api/v1/tokens", re.search(r"wg_\S+", again.stdout)[0])

        taken = warpgrade("serve", "--data", service.data, "--port", service.port)
        assert (taken.returncode, "Change --port" in taken.stderr) == (2, True)


@pytest.mark.slow
def test_behind_a_proxy_it_answers_only_to_its_public_name(tmp_path):
    public = {"WARPGRADE_PUBLIC_URL": "https://grader.test", "WARPGRADE_TRUSTED_PROXY": "127.0.0.1"}
    with Deployment(tmp_path, **public) as service:
        service.serve("--workers", 0)
        path = service.link.removeprefix("https://grader.test")
        with service.open(path, {"Host": "grader.test", "X-Forwarded-Proto": "https"}) as answer:
            assert "Secure" in answer.headers["Set-Cookie"]
        with pytest.raises(urllib.error.HTTPError, match="400"):
            service.open(path, {"Host": "other.test"})


@pytest.mark.parametrize("command", ["serve", "worker"])
def test_without_the_extra_it_says_what_to_install(command):
    answer = without_the_extra(command)
    assert (answer.returncode, "django-ninja<2" in answer.stderr) == (2, True)


@pytest.mark.parametrize("command", [("worker",), ("serve", "--port", 0)])
def test_nothing_grades_without_a_sandbox(command, tmp_path):
    answer = warpgrade(*command, "--data", tmp_path / "data", "--sandbox", "none")
    assert (answer.returncode, "needs a sandbox" in answer.stderr) == (2, True)
    assert not (tmp_path / "data").exists()


def test_a_worker_refuses_to_start_if_its_sandbox_is_not_there(tmp_path):
    missing = {"WARPGRADE_IMAGE": "warpgrade-never-built"}
    answer = warpgrade("worker", "--data", tmp_path, "--sandbox", "docker", **missing)
    assert (answer.returncode, "docker" in answer.stderr.lower()) == (3, True)
