import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from warpgrade.sandbox import choose
from warpgrade.sandbox.local import LocalSandbox

DOCKER = pytest.param("docker", marks=[pytest.mark.docker, pytest.mark.slow])
# Each mechanism of the local sandbox must also hold alone. `test_docker.py` names others here.
CONFINING = os.environ.get("WARPGRADE_TEST_MECHANISMS", "").split() or [
    "local",
    pytest.param("landlock", marks=pytest.mark.slow),
    pytest.param("namespaces", marks=pytest.mark.slow),
    DOCKER,
]


def _sandbox(request):
    if request.param == "docker":
        return request.getfixturevalue("docker_sandbox")
    if request.param in ("local", "none"):
        return choose(request.param)
    return LocalSandbox(tuple(request.param.split("+")))


@pytest.fixture(params=CONFINING)
def sandbox(request):
    return _sandbox(request)


@pytest.fixture(params=[*CONFINING, "none"])
def any_sandbox(request):
    return _sandbox(request)


@pytest.fixture(autouse=True)
def private_temporary_folder(monkeypatch, tmp_path_factory):
    """Give each test its own temporary folder, to tell its files from those of other graders."""
    tmp_path_factory.getbasetemp()  # Or pytest would put its own folder in this one.
    with tempfile.TemporaryDirectory() as folder, monkeypatch.context() as patch:
        Path(folder).chmod(0o755)
        patch.setattr(tempfile, "tempdir", folder)
        patch.setenv("TMPDIR", folder)
        yield


@pytest.fixture
def open_folder():
    """A folder that other users can read, unlike `tmp_path`, so only the sandbox can hide it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def bystander():
    """A process of the judge's own user, with a secret in its environment."""
    with subprocess.Popen(["/bin/sleep", "600"], env={"TOKEN": "secret"}) as process:
        yield process
        process.kill()
