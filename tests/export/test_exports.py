"""What a bundle holds, what its export says, and how it ends when it cannot grade."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from typer.testing import CliRunner

from tests.export import contracts
from warpgrade.cli.app import app
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import bundled_exercise, bundled_exercises, open_exercise
from warpgrade.export.bundle import exporting, toolchain
from warpgrade.export.bundle.job import run_job
from warpgrade.export.bundle.limits import Cost, measure
from warpgrade.export.bundle.task import Task
from warpgrade.export.interface import platform_named

ADD = bundled_exercise("vector-add")
TOKEN = "wg_not-a-real-token"
# Nothing is sent to it: an export only checks the form of an address.
SERVER = ("--server", "https://warpgrade.invalid")


@pytest.fixture
def export(tmp_path, monkeypatch):
    """The command, with a given cost in place of its cold grading."""
    monkeypatch.setenv("WARPGRADE_TOKEN", TOKEN)

    def run(platform, *options, exercise=ADD.folder, cost=(5, 300)):
        monkeypatch.setattr(exporting, "measure", lambda *_: Cost(*cost))
        arguments = ["export", platform, str(exercise), "--out", str(tmp_path / "out"), *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout

    return run


def contents(path):
    """Every file's bytes by name, with each archive opened."""

    def opened(name, data):
        if name.endswith(".tar"):
            with tarfile.open(fileobj=io.BytesIO(data)) as tar:
                inner = {each.name: tar.extractfile(each).read() for each in tar if each.isfile()}
        elif data.startswith(b"PK\3\4"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                inner = {each: archive.read(each) for each in archive.namelist()}
        else:
            return {name: data}
        return {n: d for each in inner for n, d in opened(f"{name}/{each}", inner[each]).items()}

    files = [path] if path.is_file() else filter(lambda each: each.is_file(), path.rglob("*"))
    found = (opened(str(file.relative_to(path)), file.read_bytes()) for file in files)
    return {name.removeprefix("./"): data for each in found for name, data in each.items()}


def secrets_in(files):
    secrets = [ADD.hidden_tests, *ADD.solutions.glob("*.py")]
    return {path.name for path in secrets if path.read_bytes() in files.values()}


def test_a_gradescope_zip_has_its_scripts_at_the_top_and_says_what_to_raise(export, tmp_path):
    said = export("gradescope", cost=(200, 700))
    files = contents(tmp_path / "out")
    assert files["run_autograder"].startswith(b"#!") and "setup.sh" in files
    assert secrets_in(files) == {"hidden_tests.py", "reference.py"}
    assert any(name.startswith("task/baselines/") for name in files)
    assert b"\nnumba-cuda==" in files["installer/requirements.txt"]
    assert "from 600 s to 1040 s, or even a right answer" in said
    assert "from 768 MB to at least 1,025 MB" in said


def test_a_public_bundle_has_no_hidden_test_or_solution(export, tmp_path):
    export("classroom50")
    files = contents(tmp_path / "out")
    assert ADD.sample_tests.read_bytes() in files.values()
    assert secrets_in(files) == set()


def test_a_question_shows_its_lesson_and_its_image_has_no_secret(export, tmp_path):
    folder = shutil.copytree(ADD.folder, tmp_path / "add")
    shutil.copytree(ADD.solutions, folder / "solutions")
    (folder / "README.md").write_text("![](a.svg) [b](hidden_tests.py) `int x[1][1] = {{1}};`")
    (folder / "a.svg").write_text("<svg/>")
    said = export("prairielearn", "--image", "me/grader", exercise=folder)
    question = tmp_path / "out/questions/add"
    options = json.loads((question / "info.json").read_text())["externalGradingOptions"]
    assert (options["image"], options["enableNetworking"]) == ("me/grader", False)
    assert options["timeout"] == 150 and "from 30 s to 150 s" in said
    page = (question / "question.html").read_text()
    assert page.count("{{") == 1 and '"{{options.client_files_question_url}}/a.svg"' in page
    assert "void solve(const float* a, const float* b, float* out, int n)" in page
    assert list(contents(question / "clientFilesQuestion")) == ["a.svg"]
    assert secrets_in(contents(tmp_path / "out/image")) == set()
    assert secrets_in(contents(question / "tests")) == {"hidden_tests.py", "reference.py"}


@pytest.mark.parametrize(
    "platform, options, returns, installs",
    [
        ("gradescope", (), False, True),
        ("gradescope", (), True, False),
        ("autolab", (), True, True),  # Its image serves other exercises too.
        ("autolab", SERVER, False, False),
    ],
)
def test_set_up_installs_cuda_cpp_where_a_cu_file_may_be_graded(
    export, tmp_path, monkeypatch, platform, options, returns, installs
):
    monkeypatch.setattr(exporting, "check_reference", lambda *_: None)
    exercise = next(it for it in bundled_exercises() if bool(it.spec.returns) == returns)
    export(platform, *options, exercise=exercise.folder)
    files = contents(tmp_path / "out")
    (script,) = (files[name] for name in files if name.endswith("installer/install.sh"))
    assert (b'"cuda' in script) == installs


@pytest.mark.parametrize("why", ["", "asked", "starter"])
def test_set_up_installs_triton_only_where_it_is_expected(export, tmp_path, monkeypatch, why):
    monkeypatch.setattr(exporting, "check_reference", lambda *_: None)
    folder = shutil.copytree(ADD.folder, tmp_path / "add")
    (folder / "solutions").mkdir()
    shutil.copy(ADD.reference, folder / "solutions")
    if why == "starter":
        (folder / "starter.py").write_text("import triton\ndef solve(a, b, out): pass\n")
    export("autolab", *["--triton"] * (why == "asked"), exercise=folder)
    script = (tmp_path / "out/image/installer/install.sh").read_text()
    assert ('"cuda,triton"' if why else '"cuda"') in script


def test_set_up_for_one_grading_installs_only_what_it_needs(tmp_path):
    def set_up(*submission):
        command = [sys.executable, "-m", toolchain.__name__, "cuda", *submission]
        nowhere = os.environ | {"WARPGRADE_TOOLCHAINS": f"{os.devnull}/toolchains"}
        return subprocess.run(command, capture_output=True, text=True, env=nowhere).stderr

    assert set_up(ADD.reference) == set_up(tmp_path) == ""
    for said in (set_up(ADD.solutions / "good_cuda.cu"), set_up()):
        assert said.startswith("CUDA C++ could not be installed")
    (mine := tmp_path / "mine.py").write_text("import torch\ndef solve(a, b, out): pass\n")
    assert set_up(mine).startswith("Triton could not be installed")


@pytest.mark.slow
def test_a_reference_in_cpp_is_bundled_with_its_header(export, cuda_toolchain, tmp_path):
    folder = shutil.copytree(ADD.folder, tmp_path / "add")
    (folder / "solutions").mkdir()
    shutil.copy(ADD.solutions / "good_cuda.cu", folder / "solutions/add.cuh")
    (folder / "solutions/reference.cu").write_text('#include "add.cuh"\n')
    export("gradescope", exercise=folder)
    files = contents(tmp_path / "out")
    assert "task/exercises/add/solutions/add.cuh" in files
    assert files["setup.sh"].endswith(b"/solutions/reference.cu\n")


def test_the_course_in_an_installed_wheel_is_left_out(tmp_path, monkeypatch):
    package = tmp_path / "site-packages/warpgrade"
    shutil.copytree(ADD.folder, package / "bundled/exercises/vector-add")
    (package / "__init__.py").touch()
    monkeypatch.setattr(exporting, "PACKAGE", package)
    exporting.write_installer(tmp_path / "installer", forwards=False, languages=[])
    assert list(contents(tmp_path / "installer/warpgrade.zip")) == ["warpgrade/__init__.py"]


@pytest.mark.parametrize("name", contracts.READERS)
def test_a_forwarding_bundle_has_no_exercise_and_a_public_one_no_token(export, tmp_path, name):
    export(name, *SERVER)
    files = contents(tmp_path / "out")
    holders = [each for each, data in files.items() if TOKEN.encode() in data]
    assert secrets_in(files) == set()
    assert len(holders) == (name != "classroom50")
    assert not any(each.startswith("image/") for each in holders)
    assert not holders or (tmp_path / "out").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("options", "token", "complaint"),
    [
        (SERVER, "", "Set WARPGRADE_TOKEN"),
        (("--server", "warpgrade.invalid"), TOKEN, "must start with https"),
        (("--assignment", "homework"), TOKEN, "needs --server"),
    ],
)
def test_a_wrong_export_leaves_nothing(export, tmp_path, monkeypatch, options, token, complaint):
    monkeypatch.setenv("WARPGRADE_TOKEN", token)
    with pytest.raises(UsageError, match=complaint):
        export("gradescope", *options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["gradescope", "autolab"])
def test_an_export_replaces_nothing(export, tmp_path, name):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(UsageError, match="already there"):
        export(name)
    assert (tmp_path / "out").read_text() == "mine"


def test_an_unseen_problem_is_never_made_public(tmp_path):
    exam = bundled_exercise("exam-peaks")
    with pytest.raises(UsageError, match="unseen problem"):
        exporting.export_bundle(platform_named("classroom50"), exam, tmp_path / "out")


def test_tests_that_need_a_file_outside_their_folder_fail_the_export(tmp_path):
    folder = shutil.copytree(ADD.folder, tmp_path / "add")
    shutil.copytree(ADD.solutions, folder / "solutions")
    (tmp_path / "shared.txt").touch()
    with (folder / "hidden_tests.py").open("a") as tests:
        tests.write("\nimport pathlib\n(pathlib.Path(__file__).parents[1] / 'shared.txt').stat()\n")
    with pytest.raises(UsageError, match=r"(?s)shared\.txt.*That is in the bundle"):
        exporting.export_bundle(platform_named("autolab"), open_exercise(folder), tmp_path / "out")


def test_measuring_a_grading_runs_the_bundles_own_command(tmp_path):
    with pytest.raises(GraderError, match=r"bundle\.json cannot be read"):
        measure(Task(tmp_path, ADD.id), ADD.reference)


def test_a_broken_bundle_gives_no_score_on_any_platform(tmp_path, capsys):
    def run(name):
        return run_job(platform_named(name), tmp_path / "no-task", tmp_path), capsys.readouterr()

    status, said = run("autolab")
    assert (status, contracts.autolab(said.out).percent) == (0, None)
    assert run("prairielearn")[0] == 0
    results = tmp_path / "results/results.json"
    assert "Export the bundle again" in contracts.prairielearn(results.read_text()).shown
    assert (run("gradescope")[0], results.exists()) == (3, False)
    assert (run("classroom50")[0], (tmp_path / "result.json").exists()) == (3, False)


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_autolab_gives_no_score_even_if_warpgrade_cannot_start(export, tmp_path):
    export("autolab", *SERVER)
    (tmp_path / "out/autograde.tar").write_text("damaged")
    command = ["make", "--no-print-directory", "-f", "autograde-Makefile"]
    said = subprocess.check_output(command, cwd=tmp_path / "out", stderr=subprocess.STDOUT)
    assert contracts.autolab(said.decode()).percent is None
