import subprocess
import sys

import pytest

from warpgrade.sandbox import SandboxError, choose
from warpgrade.sandbox.local import LocalSandbox


@pytest.fixture
def no_daemon(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")


def test_auto_is_local_with_no_daemon_and_never_imports_the_sdk(no_daemon):
    source = """if True:
        import sys
        from warpgrade.sandbox import choose
        print(choose("auto").name, "docker" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "local False\n"


def test_docker_with_no_daemon_gives_the_reason_and_the_remedy(no_daemon):
    with pytest.raises(SandboxError, match=r"no Docker daemon.*absent\.sock.*--sandbox local"):
        choose("docker")


def test_a_daemon_that_has_died_is_named(tmp_path, monkeypatch):
    (tmp_path / "dead.sock").touch()
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/dead.sock")
    with pytest.raises(SandboxError, match="does not answer"):
        choose("docker")
    assert choose("auto").name == "local"


def test_a_daemon_elsewhere_is_refused(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "ssh://builder.invalid")
    with pytest.raises(SandboxError, match="must be on this machine"):
        choose("docker")


def test_an_unknown_name_lists_the_known():
    with pytest.raises(SandboxError, match="auto, docker, local or none"):
        choose("podman")


def test_a_kernel_with_no_mechanism_is_refused_with_the_remedies():
    with pytest.raises(
        SandboxError, match=r"(?s)neither Landlock nor.*image build.*--sandbox none"
    ):
        LocalSandbox(mechanisms=()).check()
