"""A typical GPU host, but for its card: its own packages, and Warpgrade run from a checkout."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from tests.device.cuda.forwarding import write_card
from tests.exercise.copies import small_copy
from tests.install.environments import Installation, check, find_python
from tests.machine import lacking
from tests.sandbox.gvisor import under_gvisor

pytestmark = pytest.mark.slow

PYTHON = "3.12"
# CUDA 13.0 as PyTorch 2.11 pins it. There is no Docker SDK, RapidFuzz or pydantic.
PACKAGES = [
    "cuda-toolkit[cudart,nvjitlink,nvrtc]==13.0.2",
    "cuda-bindings==13.3.1",
    "cupy-cuda13x==14.2.0",
    "numpy==2.5.2",
    "numba<0.69",
    "numba-cuda<0.31",
    "cuda-core==1.2.0",
    "typer==0.27.*",
    "charset-normalizer",
    "jinja2",
    "requests",
    "pytest",
    "pytest-xdist",
    "hypothesis",
    "pyyaml",
]
# Such a host has these in its system's toolkit, and not among its Python packages.
TOOLKIT = "cuda-toolkit[cccl,crt,cudart,nvvm]==13.0.2"


@pytest.fixture(scope="module")
def machine(repository, tmp_path_factory):
    if os.geteuid() != 0:
        lacking("Such a host runs everything as root.")
    home = tmp_path_factory.mktemp("host")
    check("git", "clone", "-q", repository, "checkout", cwd=home)
    check("uv", "venv", "--python", find_python(PYTHON), "env", cwd=home)
    check("uv", "pip", "install", "--python", "env", *PACKAGES, cwd=home)
    check("uv", "pip", "install", "--python", "env", "--target", "wheels", TOOLKIT, cwd=home)
    toolkit = (home / "wheels/nvidia/cu13").rename(home / "cuda")
    (toolkit / "nvvm/lib64").mkdir()
    for library in toolkit.glob("lib/libnvvm*"):
        library.rename(toolkit / "nvvm/lib64" / library.name)
    variables = {
        "PYTHONPATH": "grader",
        "CUDA_HOME": str(toolkit),
        "DOCKER_HOST": f"unix://{home}/absent.sock",
        "CUDA_VISIBLE_DEVICES": "",
    }
    yield Installation((home / "env/bin/python", "-m", "warpgrade"), home / "checkout", variables)
    shutil.rmtree(home)


@pytest.fixture(scope="module")
def host(machine):
    return replace(machine, command=("unshare", "--net", *machine.command))


@pytest.fixture(scope="module")
def in_gvisor(machine):
    """Only some tests run there, since it is several times as slow."""
    home, python = machine.folder.parent, machine.command[0]
    base = check(python, "-c", "import sys; print(sys.base_prefix)", cwd=home).strip()
    return replace(machine, command=(*under_gvisor(home, base), *machine.command))


def test_it_has_no_more_than_such_a_host(machine):
    listed = check("uv", "pip", "freeze", "--python", machine.command[0], cwd=machine.folder)
    names = {line.partition("==")[0] for line in listed.split()}
    assert "numba-cuda" in names
    assert not names & {"warpgrade", "docker", "rapidfuzz", "pydantic", "nvidia-nvvm"}
    assert not names & {"pip", "pyelftools"}


@pytest.mark.parametrize("exercise", ["vector-add", "softmax"])
def test_numba_gets_full_marks_even_if_it_mentions_cupy(host, tmp_path, exercise):
    source = (host.folder / "solutions" / exercise / "reference.py").read_text()
    (tmp_path / "mine.py").write_text(f'{source}\n"""Next week:\nimport cupy\n"""\n')
    status, result = host.json("grade", exercise, tmp_path / "mine.py")
    assert (status, result["score"], result["sandbox"]) == (0, 100, "local"), result


def test_numba_is_graded_and_cupy_refused_in_gvisor(host, in_gvisor):
    arguments = ("grade", "vector-add", "solutions/vector-add/reference.py", "--seed=1")
    status, on_linux = host.json(*arguments)
    assert (status, on_linux["score"], on_linux["sandbox"]) == (0, 100, "local")
    assert in_gvisor.json(*arguments) == (0, on_linux)
    status, result = in_gvisor.json("grade", "vector-add", "solutions/vector-add/good_cuda_cpp.py")
    assert (status, result["error"].partition(",")[0]) == (3, "CuPy 14.2 is installed")


def test_calibrate_passes_over_the_forwarded_driver(host, tmp_path):
    """Which runs the card's back end with CUDA 13's bindings and assembler, for an H100."""
    write_card(card := host.folder.parent / "card", compute_capability=(9, 0))
    folder = small_copy("vector-add", tmp_path, "{n: 4096}", "good_cuda_cpp.py")
    command = (*host.command[:-2], "-P", "tests/device/cuda/forwarding.py", card)
    done = replace(host, command=command).run("calibrate", folder, "--out", tmp_path / "card.json")
    assert done.returncode == 0, done.stdout + done.stderr
    reference, twin = json.loads((tmp_path / "card.json").read_text())["solutions"]
    assert (reference["state"], reference["measured_ratios"][0]) == ("ok", pytest.approx(1, 0.01))
    assert (twin["state"], twin["note"].partition(",")[0]) == ("skipped", "CuPy 14.2 is installed")


def test_the_tests_for_a_card_can_be_collected(host):
    folders = [f"tests/{name}" for name in ("calibration", "device", "doctor", "judge")]
    pytest_there = replace(host, command=(*host.command[:-1], "pytest"))
    done = pytest_there.run("-n0", "-m", "gpu", *folders)
    assert (done.returncode, " skipped" in done.stdout) == (0, True), done.stdout + done.stderr


@pytest.mark.parametrize("program, status", [("ok_atomics", 0), ("bad_missing_guard", 1)])
def test_run_exits_with_its_verdict(host, program, status):
    done = host.run("run", f"tests/cases/programs/{program}.py")
    assert done.returncode == status, done.stderr


def test_a_fault_is_found_at_its_line(host):
    status, result = host.grade("vector-add", "solutions/vector-add/wrong_no_guard.py")
    finding = result["findings"][0]
    source = (host.folder / "solutions/vector-add/wrong_no_guard.py").read_text().splitlines()
    assert (status, finding["kind"]) == (1, "out-of-bounds")
    assert "out[i] =" in source[finding["line"] - 1]


@pytest.mark.parametrize(
    "files",
    [
        {"mine.py": "import cupy\ndef solve(a, b, out): ..."},
        {"mine.py": "def solve(a, b, out):\n    import cupy"},
        {"mine.py": "import helper\ndef solve(a, b, out): ...", "helper.py": "import os, cupy"},
        {"mine.py": "def solve(a, b, out):\n    __import__('CUPY'.lower())"},
    ],
    ids=["plain", "indented", "helper", "computed"],
)
def test_cupy_is_exit_3_with_the_reason(host, tmp_path, files):
    for name, source in files.items():
        (tmp_path / name).write_text(source)
    status, result = host.grade("vector-add", tmp_path)
    assert (status, result["score"]) == (3, None)
    assert "CuPy 14.2 is installed, and programs that use it need 14.3" in result["error"]


def test_so_is_an_exercise_whose_reference_needs_cupy(host):
    status, result = host.grade("raw-kernel", "solutions/vector-add/reference.py")
    assert (status, result["error"].partition(",")[0]) == (3, "CuPy 14.2 is installed")


def test_the_doctors_one_problem_is_cupy(host):
    status, report = host.json("doctor")
    checks = {check["name"]: check for check in report["checks"]}
    assert (status, [name for name in checks if checks[name]["state"] == "problem"]) == (
        1,
        ["CuPy"],
    )
    assert checks["Numba"]["state"] == checks["Grading with Numba"]["state"] == "ok"
    assert checks["CUDA C++"]["state"] == "note"
    assert "cupy-cuda13x is 14.2.0" in checks["CuPy"]["detail"]
    assert checks["CuPy"]["remedy"].endswith(str(host.folder))
