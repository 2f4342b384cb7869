"""`warpgrade install cuda`, and grading where its toolchain is missing, damaged or out of reach.

Each test has a copy of the toolchain. A cold install is in `tests/install`.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from docker.types import Mount

import warpgrade
from tests.judge.cuda_cpp import HONEST, grade_source, source_of, write_exercise
from tests.machine import lacking
from tests.sandbox.gvisor import under_gvisor
from tests.toolchains.conftest import assert_no_score, copy_of, flip_start, replace_file
from warpgrade.doctor.software import check_installable, installed_versions
from warpgrade.errors import GraderError
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.sandbox.docker import containers, image
from warpgrade.sandbox.docker.contents import PYTHON_VERSION
from warpgrade.toolchains.cuda import Toolchain
from warpgrade.toolchains.cuda import install as installing
from warpgrade.toolchains.optional import INSTALLABLE

pytestmark = pytest.mark.slow


@pytest.fixture
def toolchain(cuda_toolchain, folder):
    copy_of(cuda_toolchain.root, folder / cuda_toolchain.root.name)
    return Toolchain.expected()


@pytest.fixture
def install(cuda_toolchain, monkeypatch):
    """Installs, and gives the stages that ran. They copy what the real ones have made."""

    def stage(name, *folders):
        def run(*_):
            ran.append(name)
            root = Toolchain.expected().root
            for each in folders:
                target = Path(f"{root}.partial", each) if name == "fetch" else root / each
                target = target.with_name("lib.partial") if name == "libraries" else target
                shutil.rmtree(target, ignore_errors=True)
                copy_of(cuda_toolchain.root / each, target)

        return run

    def install():
        ran.clear()
        installing.install(lambda _: None)
        return ran

    ran = []
    monkeypatch.setattr(installing, "_fetch", stage("fetch", "zig", "clang", "nvidia"))
    monkeypatch.setattr(installing, "_build_libraries", stage("libraries", "lib"))
    monkeypatch.setattr(installing, "_build_own", stage("own", cuda_toolchain.own.name))
    return install


@pytest.fixture
def grade(tmp_path):
    return lambda **options: grade_source(
        write_exercise(tmp_path / "add"), source_of(HONEST), **options
    )


def grade_reference(exercise, sandbox):
    in_python = exercise / "solutions/reference.py"
    return warpgrade.grade(exercise, in_python, device="virtual", sandbox=sandbox)


def test_an_interrupted_install_resumes_and_a_running_grader_finds_it(
    install, folder, grade, tmp_path, monkeypatch
):
    def interrupt(_, partial):
        (partial / "half").touch()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(installing, "_build_libraries", interrupt)
        install()
    assert_no_score(grade(), "Run `warpgrade install cuda`")
    assert check_installable(INSTALLABLE["cuda"], installed_versions()).state == "note"
    # This starts the fork server, before there is a toolchain for it to know of.
    assert grade_reference(tmp_path / "add", "local").score == 100

    assert install() == ["libraries", "own"]
    assert install() == []
    assert grade().score == 100


def test_only_its_own_older_releases_are_removed(install, folder):
    for name in ("cuda-0123456789", "cuda-12.9", "cuda-samples"):
        (folder / name).mkdir()
    install()
    left = {it.name for it in folder.iterdir()} - {Toolchain.expected().root.name, "cuda.lock"}
    assert left == {"cuda-12.9", "cuda-samples"}


DAMAGE = {
    # The compiler blames the student's line, which uses what this header should have declared.
    "an empty header": ("zig/lib/libcxx/include/thread", lambda _: b"", "fetch libraries own"),
    "a library of the same size": ("lib/libc++.a", flip_start, "libraries"),
    "a cut runtime": ("{own}/runtime.o", lambda content: content[:999], "own"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_no_score_and_install_repairs_it(toolchain, install, tmp_path, name):
    file, change, stages = DAMAGE[name]
    replace_file(toolchain.root / file.format(own=toolchain.own.name), change)
    source = source_of(f"std::thread([] {{}}).join(); {HONEST}")
    assert_no_score(
        grade_source(write_exercise(tmp_path / "add"), source), "warpgrade install cuda"
    )
    check = check_installable(INSTALLABLE["cuda"], installed_versions())
    assert (check.state, check.remedy) == ("problem", "warpgrade install cuda")
    assert install() == stages.split()
    assert install() == []


def test_a_toolchain_that_never_worked_is_no_score(toolchain, grade):
    replace_file(toolchain.libraries / "crt1.o", flip_start)
    INSTALLABLE["cuda"].contents().record()
    assert_no_score(grade(), "does not work in the sandbox")
    check = check_installable(INSTALLABLE["cuda"], installed_versions())
    assert (check.state, check.remedy.startswith(f"rm -r {toolchain.root} ")) == ("problem", True)


def test_a_temporary_folder_that_runs_no_program_is_no_score(cuda_toolchain, tmp_path):
    if os.geteuid() != 0:
        lacking("Mounting needs root.")
    script = 'mount -t tmpfs -o noexec none "$TMPDIR" && exec "$@"'
    solution = bundled_exercise("vector-add").solutions / "good_cuda.cu"
    command = ["unshare", "--mount", "sh", "-c", script, "sh", sys.executable, "-m", "warpgrade"]
    command += ["grade", "vector-add", solution, "--device=virtual", "--sandbox=none"]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert (done.returncode, b"noexec" in done.stdout + done.stderr) == (3, True), done


def test_a_folder_that_cannot_be_made_is_exit_3(tmp_path):
    (tmp_path / "file").touch()
    command = [sys.executable, "-m", "warpgrade", "install", "cuda"]
    variables = os.environ | {"WARPGRADE_TOOLCHAINS": str(tmp_path / "file/folder")}
    done = subprocess.run(command, capture_output=True, text=True, env=variables)
    assert (done.returncode, "Set WARPGRADE_TOOLCHAINS" in done.stderr) == (3, True), done.stderr


def test_a_failed_download_installs_nothing(folder, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(GraderError, match="pip could not fetch"):
        installing.install(lambda _: None)
    assert not Toolchain.expected().root.exists()


@pytest.mark.docker
def test_an_image_that_lacks_a_package_refuses_only_cpp(
    cuda_toolchain, docker_sandbox, grade, tmp_path, monkeypatch
):
    def mounts(*arguments):
        site = f"{image.TOP}/lib/python{PYTHON_VERSION}/site-packages"
        return [*original(*arguments), Mount(f"{site}/elftools", None, type="tmpfs")]

    original = containers._mounts
    monkeypatch.setattr(containers, "_mounts", mounts)
    assert_no_score(grade(sandbox="docker"), "run `warpgrade image build`")
    assert grade_reference(tmp_path / "add", "docker").score == 100


def test_in_gvisor_a_toolchain_must_be_open_to_everyone(toolchain, folder, tmp_path, pytestconfig):
    """There a job is confined only by its user."""
    exercise = write_exercise(folder / "add", more_spec="time_limit: 120")
    (mine := tmp_path / "mine.cu").write_text(source_of(HONEST))
    command = [sys.executable, "-m", "warpgrade", "grade", exercise, mine]
    command += ["--device=virtual", "--sandbox=local"]
    # This measures the reference, which would be slow in gVisor.
    subprocess.run(command, check=True)
    command = [*under_gvisor(pytestconfig.rootpath), *command]

    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    folder.chmod(0o700)
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "WARPGRADE_TOOLCHAINS" in done.stdout + done.stderr) == (3, True)
