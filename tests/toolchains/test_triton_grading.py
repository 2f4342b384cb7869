"""Grading, and the commands around it, where Triton is missing, damaged or in a container."""

import subprocess
import sys

import pytest
from docker.types import Mount

import warpgrade
from tests.judge.cuda_cpp import write_exercise
from tests.toolchains.conftest import assert_no_score, copy_of, flip_start, replace_file
from warpgrade.doctor.software import check_installable, installed_versions
from warpgrade.exercise.catalogue import bundled_exercise, open_exercise
from warpgrade.judge.baseline import reference_toolchain
from warpgrade.sandbox.docker import containers
from warpgrade.toolchains import triton
from warpgrade.toolchains.optional import INSTALLABLE

pytestmark = pytest.mark.slow

COMMAND = "warpgrade install triton"
ADD = bundled_exercise("vector-add")
IN_TRITON = (ADD.solutions / "good_triton.py").read_text()
BYTECODE = f"__pycache__/__init__.{sys.implementation.cache_tag}.pyc"


@pytest.fixture
def exercise(tmp_path):
    return write_exercise(tmp_path / "add")


@pytest.fixture
def grade(exercise):
    def grade(source=IN_TRITON, sandbox="local"):
        (path := exercise.parent / "mine.py").write_text(source)
        return warpgrade.grade(exercise, path, device="virtual", sandbox=sandbox)

    return grade


@pytest.fixture
def packages(triton_environment, folder):
    copy_of(triton_environment.root, folder / triton_environment.root.name)
    return triton.Environment.expected().packages


def run(*arguments, cwd):
    command = [sys.executable, "-m", "warpgrade", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, input="")
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def doctor():
    check = check_installable(INSTALLABLE["triton"], installed_versions())
    return check.state, check.remedy


def test_without_it_there_is_no_score_until_a_running_grader_finds_it(
    triton_environment, folder, grade
):
    beside_numba = f"import torch\n{ADD.reference.read_text()}"
    for source in (IN_TRITON, beside_numba):
        assert_no_score(grade(source), COMMAND)
    assert doctor() == ("note", COMMAND)
    copy_of(triton_environment.root, folder / triton_environment.root.name)
    assert [grade(source).score for source in (IN_TRITON, beside_numba)] == [100, 100]


def test_without_it_each_command_names_the_one_to_run(folder, exercise, tmp_path):
    (tmp_path / "class").mkdir()
    for path in (tmp_path / "class/ada.py", exercise / "starter.py", exercise / "solutions/t.py"):
        path.write_text(IN_TRITON)
    (work := tmp_path / "work").mkdir()
    for arguments in (
        ("start", exercise, "--language=triton"),
        ("watch", exercise, tmp_path / "class/ada.py"),
        ("batch", exercise, tmp_path / "class", "--out=out"),
    ):
        status, said = run(*arguments, cwd=work)
        assert (status, COMMAND in said) == (3, True), said
    said = run("verify", exercise, "--mutants=0", cwd=work)[1]
    assert f"starter.py, t.py: Triton is not installed. Run `{COMMAND}`." in said


@pytest.mark.parametrize(
    "file, first_line",
    [
        pytest.param("triton/_C/libtriton.so", "", id="at the import"),
        pytest.param(f"mpmath/{BYTECODE}", "import mpmath", id="later"),
    ],
)
def test_damage_is_no_score(packages, grade, file, first_line):
    replace_file(packages / file, lambda content: content[:999])
    assert_no_score(grade(f"{IN_TRITON}\n{first_line}\n"), COMMAND)
    assert doctor() == ("problem", COMMAND)


def test_one_that_never_worked_is_no_score(packages, grade):
    replace_file(packages / "torch/lib/libc10.so", flip_start)
    INSTALLABLE["triton"].contents().record()
    assert_no_score(result := grade(), "Triton does not work in the sandbox")
    assert "libc10.so" in result.error


def test_a_programs_own_claim_that_it_is_broken_is_a_zero(triton_environment, grade):
    assert grade("import triton\nraise ImportError(name='torch')\n").score == 0


def test_a_baseline_is_kept_for_one_release(exercise, folder, monkeypatch):
    def key():
        triton.Environment.expected().packages.mkdir(parents=True)
        return reference_toolchain(open_exercise(exercise))

    (exercise / "solutions/reference.py").write_text(IN_TRITON)
    before = key()
    monkeypatch.setattr(triton, "TRITON_VERSION", "99")
    assert key() != before


@pytest.mark.docker
def test_in_docker_it_works_or_else_is_no_score(
    triton_environment, docker_sandbox, grade, monkeypatch
):
    def mounts(*arguments):
        inside = f"{containers.TOOLCHAINS}/{triton_environment.root.name}/site-packages"
        return [*original(*arguments), Mount(f"{inside}/torch/lib", None, type="tmpfs")]

    assert grade(sandbox="docker").score == 100
    original = containers._mounts
    monkeypatch.setattr(containers, "_mounts", mounts)
    assert_no_score(grade(sandbox="docker"), "Triton does not work in the sandbox")
