"""Warpgrade installed outside the checkout, as a user gets it.

WARPGRADE_TEST_PYTHONS="3.11 3.12 3.13 3.14" tries each of those from each source, at both ends of
the allowed versions.
"""

import itertools
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from dataclasses import replace
from pathlib import Path

import pytest

from tests.install.environments import Installation, check, find_python
from tests.machine import lacking

pytestmark = pytest.mark.slow

FIRST_FIVE = ["vector-add", "transpose", "reduce-sum", "histogram", "matmul"]
NEWEST = "3.14"
# Any two of Python, source and versions meet once.
MATRIX = [
    ("3.11", "clone", "oldest"),
    ("3.11", "git", "newest"),
    ("3.14", "clone", "newest"),
    ("3.14", "git", "oldest"),
]
if chosen := os.environ.get("WARPGRADE_TEST_PYTHONS"):
    MATRIX = list(itertools.product(chosen.split(), ("clone", "git"), ("oldest", "newest")))


def install(home, python, *arguments):
    check("uv", "venv", "--python", python, "env", cwd=home)
    check("uv", "pip", "install", "--python", "env", *arguments, cwd=home)
    return Installation((home / "env/bin/warpgrade",), home)


def install_from(source, repository, home, python, versions):
    project = repository / "pyproject.toml"
    # Only what is named to uv counts as direct, so Warpgrade's own needs are named too.
    oldest = ("--resolution", "lowest-direct", "--requirements", project, "--extra", "server")
    options = oldest if versions == "oldest" else ()
    if source == "git":
        return install(home, python, *options, f"git+{repository.as_uri()}")
    check("git", "clone", "-q", repository, "clone", cwd=home)
    if versions == "oldest":
        return install(home, python, *options, "--editable", "./clone")
    return Installation(("uv", "run", "--python", python, "warpgrade"), home / "clone")


@pytest.mark.parametrize("python, source, versions", MATRIX)
def test_numba_and_cupy_get_full_marks(request, repository, tmp_path, python, source, versions):
    request.addfinalizer(lambda: shutil.rmtree(tmp_path))
    installed = install_from(source, repository, tmp_path, find_python(python), versions)
    for file in ("transpose/reference.py", "vector-add/good_cuda_cpp.py"):
        status, result = installed.grade(Path(file).parent, repository / "solutions" / file)
        assert (status, result["score"]) == (0, 100), result
    if versions == "oldest":
        assert_serves(installed)


def assert_serves(installed):
    command = [*installed.command, "serve", "--port", "0", "--data", "service", "--workers", "0"]
    with subprocess.Popen(
        command, cwd=installed.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            said = ""
            while "http://" not in said and (line := server.stdout.readline()):
                said += line
            assert "http://" in said, said
            address = said.partition("http://")[2].split()[0].partition("/")[0].rstrip(".,")
            with urllib.request.urlopen(f"http://{address}/api/v1/openapi.json") as answer:
                assert b"/api/v1/submissions" in answer.read()
        finally:
            server.send_signal(signal.SIGTERM)


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """With the Python and the versions of the tests, so that their Docker image suits it."""
    home = tmp_path_factory.mktemp("wheel")
    check("uv", "build", "--wheel", "--out-dir", home, repository, cwd=home)
    yield install(home, sys.executable, *home.glob("*.whl"))
    shutil.rmtree(home)


@pytest.mark.parametrize("sandbox", ["local", pytest.param("docker", marks=pytest.mark.docker)])
@pytest.mark.parametrize("exercise", FIRST_FIVE)
def test_the_reference_passes_and_the_starter_fails(request, wheel, exercise, sandbox):
    if sandbox == "docker":
        request.getfixturevalue("docker_sandbox")
    folder = next(Path(each["folder"]) for each in wheel.json("list")[1] if each["id"] == exercise)
    assert folder.is_relative_to(wheel.folder)

    reference = folder.parents[1] / "solutions" / exercise / "reference.py"
    code, result = wheel.grade(exercise, reference, sandbox)
    assert (code, result["score"], result["sandbox"]) == (0, 100, sandbox)

    code, result = wheel.grade(exercise, folder / "starter.py", sandbox)
    assert (code, result["score"]) == (1, 0)
    assert [finding["kind"] for finding in result["findings"]] == ["wrong-value"]
    zeroed = exercise in ("reduce-sum", "histogram")
    assert ("but should be" if zeroed else "Nothing was written") in result["tests"][0]["message"]


# Without these two folders the machine's own compilers, if it has any, can build nothing.
NO_COMPILER = """
for folder in /usr/include /usr/lib/gcc; do
    [ ! -d $folder ] || mount -t tmpfs none $folder || exit
done
PATH=/nowhere exec "$@"
"""


@pytest.mark.docker
def test_cuda_cpp_installs_and_grades_with_no_compiler(
    request, wheel, repository, docker_sandbox, tmp_path
):
    """On the newest Python. The Docker image suits `wheel` alone, which borrows the toolchain."""
    if os.geteuid() != 0:
        lacking("Hiding the machine's compilers needs root.")
    request.addfinalizer(lambda: shutil.rmtree(tmp_path))
    newest = install(tmp_path, find_python(NEWEST), *wheel.folder.glob("*.whl"))
    bare = ("unshare", "--mount", "sh", "-c", NO_COMPILER, "sh")
    newest = replace(newest, command=(*bare, *newest.command))
    solution = repository / "solutions/vector-add/good_cuda.cu"

    def python_packages():
        """Numba and CuPy find their compilers among these files."""
        files = (tmp_path / "env/lib").rglob("*")
        return {it: it.stat().st_size for it in files if it.is_file() and it.suffix != ".pyc"}

    before = python_packages()
    done = newest.run("install", "cuda")
    assert done.returncode == 0, done.stderr
    assert python_packages() == before

    toolchains = {"WARPGRADE_TOOLCHAINS": str(tmp_path / "env/share/warpgrade")}
    borrowing = Installation((*bare, *wheel.command), wheel.folder, toolchains)
    for installed, sandbox in ((newest, "local"), (borrowing, "docker")):
        status, result = installed.grade("vector-add", solution, sandbox)
        assert (status, result["score"], result["sandbox"]) == (0, 100, sandbox), result


def test_a_wheel_knows_what_its_server_needs(wheel):
    done = wheel.run("serve")
    assert done.returncode == 2
    assert "'django<5.3,>=5.2.8'" in done.stderr
    assert "numba" not in done.stderr


def test_a_linker_below_the_bound_is_the_machines_fault(wheel, repository, tmp_path):
    old = ("--target", tmp_path, "nvidia-nvjitlink-cu12==12.8.*")
    check("uv", "pip", "install", "--python", "env", *old, cwd=wheel.folder)
    (library,) = tmp_path.rglob("libnvJitLink.so.12")
    with_it = replace(wheel, variables={"LD_PRELOAD": str(library)})
    status, result = with_it.grade("relu", repository / "solutions/relu/reference.py", "none")
    assert (status, result["error"].partition(",")[0]) == (3, "nvJitLink 12.8 is installed")
