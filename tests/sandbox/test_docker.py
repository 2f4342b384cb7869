"""What is particular to the Docker sandbox, and to its image."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.sandbox import jobs
from warpgrade import paths
from warpgrade.cli.app import app
from warpgrade.sandbox import Job, Limits, SandboxError, choose
from warpgrade.sandbox.docker import contents, image
from warpgrade.sandbox.docker.containers import connect, container_settings

pytestmark = [pytest.mark.docker, pytest.mark.slow]


@pytest.fixture
def client(docker_image):
    with connect() as client:
        yield client


def test_the_container_is_locked_down(docker_sandbox, client):
    process = jobs.start(docker_sandbox, "time.sleep(600)", limits=Limits(memory_bytes=2**29))
    try:
        (container,) = map(client.inspect_container, jobs.containers_of(docker_sandbox))
    finally:
        process.stop()
    host = container["HostConfig"]
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert host["SecurityOpt"] == ["no-new-privileges"]
    assert 2**29 < host["Memory"] == host["MemorySwap"] < 2**30
    assert 64 <= host["PidsLimit"] < 128
    assert not host["DeviceRequests"]
    assert container["Config"]["User"] == "65534:65534"
    assert not any(mount["RW"] for mount in container["Mounts"])


def test_only_a_gpu_job_asks_for_the_chosen_card(client, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "GPU-1234,GPU-5678")
    settings = container_settings(client, Job("module", {}, gpu=True), Path("/control"))
    (request,) = settings["host_config"]["DeviceRequests"]
    assert (request["DeviceIDs"], request["Capabilities"]) == (["GPU-1234"], [["gpu"]])


def test_the_image_holds_nothing_of_warpgrade(docker_image):
    wanted = ["-name", "hidden_tests.py", "-o", "-name", "exercise.yaml", "-o", "-iname", "warpgr*"]
    find = [
        "docker",
        "run",
        "--rm",
        "--user=0",
        "--network=none",
        docker_image,
        "find",
        "/",
        "-xdev",
    ]
    assert subprocess.check_output([*find, *wanted], text=True).split() == [image.TOP]


def test_memory_that_hides_from_the_supervisor_is_still_the_jobs_fault(docker_sandbox):
    source = """
        import mmap
        open("/proc/self/oom_score_adj", "w").write("0")
        block = mmap.mmap(os.open("/dev/zero", os.O_RDWR), 2**29)
        for start in range(0, len(block), 2**20):
            block[start : start + 2**20] = bytes(2**20)
            block.madvise(mmap.MADV_DONTNEED)
    """
    limits = Limits(memory_bytes=2**26, scratch_bytes=2**20)
    assert jobs.run(docker_sandbox, source, limits=limits).cause == "memory"


def test_auto_takes_only_an_image_that_matches(docker_sandbox, monkeypatch):
    assert choose("auto").name == "docker"
    monkeypatch.setattr(image, "LAYOUT_VERSION", 0)
    assert choose("auto").name == "local"
    with pytest.raises(SandboxError, match=r"other versions.*warpgrade image build"):
        choose("docker")
    monkeypatch.setenv("WARPGRADE_IMAGE", "warpgrade-never-built")
    with pytest.raises(SandboxError, match=r"no image.*warpgrade image build"):
        choose("docker")


def test_a_container_that_cannot_start_says_why_and_is_removed(docker_sandbox, monkeypatch):
    monkeypatch.setattr(image, "PYTHON", "/bin/ls")
    with pytest.raises(SandboxError, match="invalid option"):
        jobs.start(docker_sandbox, "")
    assert jobs.containers_of(docker_sandbox) + jobs.scratch_folders() == []


def test_a_base_that_cannot_be_had_gives_the_remedy(docker_image):
    # No reference may hold a capital, so the daemon refuses this without asking any registry.
    result = CliRunner().invoke(app, ["image", "build", "--base", "Not/A/Name"])
    assert isinstance(result.exception, SandboxError)
    assert "--base IMAGE" in str(result.exception)


def test_the_copied_interpreter_runs_without_the_bases_own(docker_image, open_folder):
    for source, name in contents.interpreter_files():
        (open_folder / name).parent.mkdir(parents=True, exist_ok=True)
        (open_folder / name).write_bytes(source.read_bytes())
        (open_folder / name).chmod(0o755)
    command = ["docker", "run", "--rm", "--network=none", "--tmpfs=/usr/lib/python3.11"]
    command += [f"--volume={open_folder}/python:{image.TOP}/python:ro", docker_image]
    command += [
        f"{image.TOP}/python/bin/python",
        "-c",
        "import ctypes, ssl, sys; print(sys.version)",
    ]
    assert subprocess.check_output(command, text=True).strip() == sys.version


HOSTS = {
    "root in a container": ("0", [], "namespaces+landlock+user"),
    "root with no Landlock or subreaper": (
        "0",
        ["--env=WITHHOLD=tests/sandbox/gvisor.py"],
        "local",
    ),
    "a user with no namespaces": ("1000", [], "namespaces+landlock+user"),
    "a user with no Landlock": ("1000", ["--security-opt=seccomp=unconfined"], "namespaces"),
}


@pytest.mark.parametrize("host", HOSTS)
def test_the_local_sandbox_holds_on_other_hosts(docker_image, cuda_toolchain, host):
    """A container stands for each host, with a copy of the checkout that everyone can read."""
    user, options, mechanisms = HOSTS[host]
    script = f"""
        umask 022 && mkdir /tmp/course && cd /tmp/course
        cp -r --no-preserve=mode /checkout/* . && export PYTHONPATH=$PWD/grader
        ${{WITHHOLD:+{image.PYTHON} $WITHHOLD}} \
        {image.PYTHON} -m pytest -o addopts=--import-mode=importlib -q --tb=short \
            -m 'not slow' -k 'not none' \
            tests/sandbox/test_containment.py tests/sandbox/test_limits.py \
            tests/sandbox/test_lifetime.py
        [ -z "${{WITHHOLD:-}}" ] || {image.PYTHON} $WITHHOLD \
        {image.PYTHON} -m pytest -o addopts=--import-mode=importlib -q --tb=short \
            -k 'reaches_nothing or cannot_be_included' tests/sandbox/test_cuda_cpp.py
    """
    checkout = paths.bundled("exercises").parent
    parts = ("grader", "tests", "exercises", "solutions", "pyproject.toml")
    command = ["docker", "run", "--rm", "--init", "--network=none", "--pids-limit=512"]
    command += [f"--user={user}", f"--env=WARPGRADE_TEST_MECHANISMS={mechanisms}", *options]
    command += [f"--volume={checkout / part}:/checkout/{part}:ro" for part in parts]
    command += [f"--volume={cuda_toolchain.root.parent}:{image.TOP}/share/warpgrade:ro"]
    tests = subprocess.run(
        [*command, docker_image, "sh", "-ec", script], capture_output=True, text=True, check=False
    )
    assert tests.returncode == os.EX_OK, tests.stdout + tests.stderr
