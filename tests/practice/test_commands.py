"""`list`, `start`, `hint` and completion, as a student types them."""

import json
import os
import shutil
from pathlib import Path

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.exercise.lessons import lesson_in
from warpgrade.practice.workspace import Workspace

ADD = find_exercise("vector-add")
QUICKLY = ("--sandbox", "local", "--device", "virtual")


def status(run):
    listed = json.loads(run("list", "--format", "json").stdout)
    return {item["id"]: (item["status"], item["best_score"]) for item in listed}


def test_start_writes_both_files_and_never_overwrites(run):
    work, lesson = Path("vector-add/mine.py"), Path("vector-add/README.md")
    assert "warpgrade watch vector-add" in run("start", ADD.id).stdout
    assert work.read_bytes() == ADD.starter.read_bytes()
    work.write_text("mine")
    lesson.unlink()
    again = run("start", ADD.id)
    assert (again.returncode, work.read_text()) == (0, "mine")
    assert "left as it is" in again.stdout
    assert lesson.read_text() == lesson_in("numba", ADD.lesson.read_text())
    assert status(run)[ADD.id] == ("started", None)


def test_start_does_not_write_through_a_dangling_link():
    Path(ADD.id).mkdir()
    Path(ADD.id, "mine.py").symlink_to("elsewhere.py")
    assert not Workspace.of(ADD).set_up(ADD)[1]
    assert not Path(ADD.id, "elsewhere.py").exists()


def test_start_says_when_it_cannot_write(run):
    Path(ADD.id).write_text("a file in the way")
    done = run("start", ADD.id)
    assert (done.returncode, done.stdout) == (2, "")
    assert "vector-add: cannot be written" in done.stderr


def test_workspaces_do_not_nest(monkeypatch):
    Workspace.of(ADD).set_up(ADD)
    monkeypatch.chdir(ADD.id)
    assert Workspace.of(ADD).work() == Path("mine.py")
    assert Workspace.of(find_exercise("matmul")).work() == Path("../matmul/mine.py")


def test_an_exercises_own_folder_is_no_workspace():
    copy = find_exercise(shutil.copytree(ADD.folder, "sums"))
    assert Workspace.of(copy).work() == Path("sums-work/mine.py")


def test_each_hint_gives_one_more(run):
    counts = [run("hint", ADD.id).stdout.count("Hint ") for _ in range(4)]
    assert counts == [1, 2, 3, 3]


def test_grade_records_and_the_api_does_not(run, data):
    assert warpgrade.grade(ADD.id, ADD.starter, sandbox="local", device="virtual").score == 0
    assert not data.exists()
    assert run("grade", ADD.id, ADD.reference, *QUICKLY).returncode == 0
    assert status(run)[ADD.id] == ("passed", 100)
    listing = run("list").stdout
    assert "First kernels" in listing
    assert "full marks" in listing
    assert "Next: warpgrade start vector-add" not in listing


def test_a_home_that_cannot_be_written_stops_nothing(run, data):
    data.write_text("a file, which not even root can make a folder in")
    graded = run("grade", ADD.id, ADD.reference, *QUICKLY)
    assert graded.returncode == 0
    assert "progress was not saved" in graded.stderr
    assert "warpgrade hint vector-add --all" in run("hint", ADD.id).stdout
    assert run("hint", ADD.id, "--all").stdout.count("Hint ") == 3
    assert status(run)[ADD.id] == ("new", None)


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("wa", "watch"),
        *((f"{command} vector-a", "vector-add") for command in ("grade", "start", "hint", "watch")),
    ],
)
def test_completion(run, typed, offered):
    asked = {
        "_WARPGRADE_COMPLETE": "complete_bash",
        "COMP_WORDS": f"warpgrade {typed}",
        "COMP_CWORD": str(len(typed.split())),
        "PYTHONPROFILEIMPORTTIME": "1",
    }
    done = run(env=os.environ | asked)
    assert done.stdout.split() == [offered]
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "numba", "pytest", "yaml"})


def test_a_course_of_ones_own_has_its_own_list_and_progress(run):
    for name in ("vector-add", "broken", "unseen"):
        shutil.copytree(ADD.folder, Path("own/exercises", name))
    Path("own/exercises/broken/exercise.yaml").write_text("format: [")
    Path("own/exercises/course.yaml").write_text(
        "format: 1\nassessments: [{id: a, title: Final, exercises: [unseen], pass_mark: 70}]"
    )
    assert "warpgrade watch vector-add " in run("start", ADD.id, cwd="own").stdout
    listed = run("list", "--format", "json", cwd="own/vector-add")
    assert [(it["id"], it["status"]) for it in json.loads(listed.stdout)] == [(ADD.id, "started")]
    assert "broken/exercise.yaml:1" in listed.stderr
    text = run("list", cwd="own").stdout
    assert "Assessment: Final. 1 exercise; 70% passes." in text
    assert "unseen" not in text
    assert status(run)[ADD.id] == ("new", None)


def test_start_copies_the_pictures_that_the_lesson_shows(tmp_path):
    folder = shutil.copytree(ADD.folder, tmp_path / "drawn")
    for name in ("art/a b.svg", "unused.svg", "solutions/answer.svg", "../outside.svg"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("<svg/>")
    links = ("art/a%20b.svg", "solutions/answer.svg", "../outside.svg", "no.svg", "hidden_tests.py")
    (folder / "README.md").write_text("".join(f"![]({link})" for link in links))
    exercise = find_exercise(folder)
    Workspace.of(exercise).set_up(exercise)
    written = {path.as_posix() for path in Path().rglob("*") if path.is_file()}
    assert written == {"drawn/README.md", "drawn/mine.py", "drawn/art/a b.svg"}


@pytest.mark.slow
@pytest.mark.parametrize("name, language", [("cu-first-kernel", "cuda"), ("triton-add", "triton")])
def test_each_command_names_the_install_that_an_exercise_needs(
    run, tmp_path, monkeypatch, name, language
):
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "none"))
    install, listed = f"`warpgrade install {language}`", " ".join(run("list").stdout.split())
    waiting = listed.partition(f"Run {install} before ")[2].partition(".")[0].split(", ")
    assert name in waiting and ADD.id not in waiting
    for ran in (run("start", name), run("watch", name, *QUICKLY)):
        assert ran.returncode == 3 and install in ran.stderr
