"""What tests need of the machine: a card for those marked `gpu`, an image for Docker's."""

import os
import tempfile
from pathlib import Path

import pytest

from tests.device.cuda.forwarding import ForwardCard
from tests.machine import lacking
from warpgrade.sandbox import SandboxError, choose
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.sandbox.gpu import card_may_be_present
from warpgrade.toolchains.cuda.install import install
from warpgrade.toolchains.triton import install as triton_installer

TEST_IMAGE = "warpgrade-test"


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not card_may_be_present():
        pytest.skip("needs an NVIDIA card")


@pytest.fixture(scope="session", autouse=True)
def _progress_of_the_tests(tmp_path_factory):
    """No test, and no command that one starts, touches the user's own progress."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARPGRADE_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _warm_starts():
    """Tests that grade through the command still start everything from nothing."""
    with warm_starts():
        yield


@pytest.fixture(scope="session")
def cuda_toolchain():
    """Tests of `.cu` files use this. The first run installs it, which takes a minute."""
    return install(lambda step: None)


@pytest.fixture(scope="session", autouse=True)
def _only_the_usual_index():
    """No test, and no command that one starts, contacts PyTorch's own index."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(triton_installer.INDEX_VARIABLE, triton_installer.NO_INDEX)
        yield


@pytest.fixture(scope="session")
def triton_environment(_only_the_usual_index):
    """Tests of Triton or PyTorch use this. The first run installs them, which fetches 850 MB."""
    return triton_installer.install(lambda step: None)


@pytest.fixture
def forward_card(monkeypatch):
    """Once called, with the card's traits, the local sandbox has the forwarded driver's card."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        forwarding = ForwardCard(Path(folder), monkeypatch)
        yield forwarding
        forwarding.forget_library()


@pytest.fixture(scope="session")
def docker_image():
    """The name of a built image. `--sandbox docker` takes it when WARPGRADE_IMAGE names it.

    It is not the default name, so that `--sandbox auto` stays local in the other tests.
    """
    name = os.environ.get("WARPGRADE_TEST_IMAGE", TEST_IMAGE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WARPGRADE_IMAGE", name)
        try:
            choose("docker")
        except SandboxError as error:
            lacking(f"{error} The tests' image is made by .ci/build-image.")
    return name


@pytest.fixture
def docker_sandbox(docker_image, monkeypatch):
    """The Docker sandbox. For this test, commands that it starts find the image too."""
    monkeypatch.setenv("WARPGRADE_IMAGE", docker_image)
    return choose("docker")
