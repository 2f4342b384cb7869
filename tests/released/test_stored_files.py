"""Today's Warpgrade opens what authors, students and instructors stored with each release."""

import csv
import json

import pytest

from tests.released.breaks import lost
from tests.released.releases import (
    CHECKSUMS,
    HERE,
    HOME,
    RELEASES,
    SUBMISSIONS,
    VIRTUAL,
    checksums,
    command,
    copy,
    read_json,
)
from tests.released.snapshots import grade

slow = pytest.mark.slow


def test_the_pinned_files_are_all_here_and_unedited():
    assert RELEASES[0].name == "0.1.0"
    for release in RELEASES:
        assert checksums(release).splitlines() == (release / CHECKSUMS).read_text().splitlines()


def test_hidden_tests_can_use_all_that_they_could(release):
    tour = release / "inputs/course/tour"
    result = grade(tour, tour / "solutions/reference.py")
    assert [(test.name, test.message) for test in result.tests if not test.passed] == []
    assert (result.score, result.max_score, len(result.tests)) == (40, 40, 4)


def test_a_student_pack_keeps_its_tests_budgets_and_times(release):
    stored = read_json(release / "results/slow-from-the-pack.json")
    result = grade(release / "pack/exercises/scale", release / "inputs" / SUBMISSIONS["slow"])
    assert [test.name for test in result.tests] == [test["name"] for test in stored["tests"]]
    assert [(part.name, part.score) for part in result.parts] == [
        ("correctness", 60),
        ("budgets", 15),
        ("speed", 0),
    ]
    assert lost(stored["budgets"], result.to_dict()["budgets"]) == []
    assert "hidden-tests" in result.checks_skipped
    other_model = result.versions["model"] != stored["versions"]["model"]
    assert result.speed.approximate == other_model
    # Another compiler changes the submission's own time a little, and another model more.
    ratio = pytest.approx(stored["speed"]["ratio"], rel=0.8 if other_model else 0.2)
    assert result.speed.ratio == ratio


def test_progress_is_read_and_added_to_with_nothing_lost(release, tmp_path):
    copy(release / "inputs/course", tmp_path / "course")
    copy(release / "pack", tmp_path / "pack")
    progress = tmp_path / "data/progress.json"
    progress.parent.mkdir()
    progress.write_text((release / "progress.json").read_text().replace(HOME, str(tmp_path)))
    data = {"WARPGRADE_DATA": progress.parent}

    def listed(course):
        done = command("list", "--format", "json", cwd=tmp_path, WARPGRADE_COURSE=course, **data)
        names = ("id", "title", "track", "status", "best_score", "max_score")
        return [tuple(each[name] for name in names) for each in json.loads(done.stdout)]

    assert "Guard the store." in command("hint", "scale", cwd=tmp_path / "course", **data).stdout
    assert listed("course") == [("scale", "Scale a vector", "basics", "started", 75, 100)]
    assert listed("pack") == [("scale", "Scale a vector", "basics", "passed", 100, 100)]
    kept = read_json(progress)["exercises"]
    assert kept["vector-add"]["file"] == f"{tmp_path}/vector-add/mine.py"


@slow
def test_a_course_keeps_its_assessment_and_what_its_author_found_harmless(release):
    course = release / "inputs/course"
    listing = " ".join(command("list", cwd=course).stdout.split())
    for words in ("Test course", "Basics", "Final assessment", "70%", "120 minutes"):
        assert words in listing
    # Without its entry in harmless.yaml, the float16 check fails and the mutant is unexplained.
    verified = command("verify", "scale", cwd=course).stdout
    assert "1 recorded as harmless" in verified
    assert [word for word in ("unexplained", "stale") if word in verified] == []


@slow
def test_the_scaffold_grades(release):
    scaffold = release / "scaffold"
    assert grade(scaffold, scaffold / "solutions/reference.py").score == 100


def grades_in(path):
    """A ratio is modelled and may change, so only whether there is one is kept."""
    with path.open(newline="") as file:
        return [row | {"speed_ratio": bool(row["speed_ratio"])} for row in csv.DictReader(file)]


@slow
@pytest.mark.parametrize("out", ["finished", "stopped"])
def test_a_batch_goes_on_with_its_seed_and_its_verdicts(release, out):
    folder, reports = release / "batch", release / "batch" / out / "reports"
    before = {path: path.read_bytes() for path in reports.glob("*.json")}
    earlier = read_json(min(before))
    exercise = release / "inputs/course/scale"
    options = ("--gradebook", "export.csv", "--out", out, *VIRTUAL)
    command("batch", exercise, "download", *options, cwd=folder)

    results = [read_json(reports / f"student{number}.json") for number in (1, 2, 3)]
    assert [(it["score"], it["seed"]) for it in results] == [
        (score, earlier["seed"]) for score in (100, 75, 45)
    ]
    assert (folder / out / "gradebook.csv").read_text().split() == [
        *("Username,Score", "student1,100", "student2,75", "student3,45")
    ]
    pinned = grades_in(HERE / release.name / "batch/finished/grades.csv")
    rows = grades_in(folder / out / "grades.csv")
    assert list(rows[0])[: len(pinned[0])] == list(pinned[0])
    assert lost(pinned, rows) == []
    # As the manual says, a new version grades everyone again, and the same one nobody.
    versions = grade(exercise, release / "inputs" / SUBMISSIONS["empty"]).versions
    same_version = versions == earlier["versions"]
    assert {path.read_bytes() == text for path, text in before.items()} == {same_version}


@slow
def test_the_exit_codes_of_grade(release):
    def exits(status, *arguments):
        command("grade", "course/scale", *arguments, cwd=release / "inputs", status=status)

    exits(0, SUBMISSIONS["right"], *VIRTUAL)
    exits(1, SUBMISSIONS["empty"], *VIRTUAL)
    exits(2, "absent.py", *VIRTUAL)
    exits(3, SUBMISSIONS["right"], "--sandbox", "docker")
