import json
import re
import shutil
from pathlib import Path

import jsonschema
import pytest

import warpgrade
from tests.authoring.generated import DOCS
from tests.released.releases import HERE, copy
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.packed import packed_text, read_packed
from warpgrade.report.html.page import html_report

COURSE = """\
format: 1
title: GPUs
tracks: [{id: one, title: One, exercises: [scale]}]
assessments: [{id: final, title: Final, exercises: [scale, secret], pass_mark: 70}]
"""


def graded(exercise, submission):
    return warpgrade.grade(exercise, submission, device="virtual", sandbox="local", seed=3)


def assert_fits_the_schema(baseline):
    """The baseline must also have no field that the schema leaves out."""
    schema = json.loads((DOCS / "schemas/baseline.json").read_text())
    jsonschema.validate(baseline, schema)
    assert baseline.keys() == schema["properties"].keys()
    fields = schema["properties"]["entries"]["additionalProperties"]["properties"]
    for entry in baseline["entries"].values():
        assert entry.keys() == fields.keys()
        assert entry["replay"].keys() == fields["replay"]["properties"].keys()
        assert all(
            it.keys() == fields["timed"]["items"]["properties"].keys() for it in entry["timed"]
        )


def test_a_pack_gives_speed_feedback_and_holds_nothing_hidden(command, scale, edit, monkeypatch):
    shutil.copytree(scale, "secret")
    Path("course.yaml").write_text(COURSE)
    (scale / "answers.csv").write_text("secret")
    (scale / "shared.py").write_text("DATA = 'small.csv', 'hidden_tests.py', 'link.py'")
    (scale / "link.py").symlink_to("solutions/reference.py")
    for name in ("small.csv", "figure.png"):
        (scale / name).touch()
    edit(scale / "sample_tests.py", "import pytest", "import pytest, shared")
    edit(scale / "README.md", "## Your task", "![](figure.png) [](solutions/reference.py)")
    edit(scale / "exercise.yaml", "format: 1", "format: 1  # A secret.")
    edit(scale / "solutions/reference.py", "kernel", "secret_kernel")
    assert command("export", "student", "--out", "pack")[0] == 0

    files = [path for path in Path("pack").rglob("*") if path.is_file()]
    assert sorted(path.name for path in files) == [
        *("README.md", "README.md", "baseline.json", "course.yaml", "exercise.yaml"),
        *("figure.png", "sample_tests.py", "shared.py", "small.csv", "starter.py"),
    ]
    assert [path for path in files if b"secret" in path.read_bytes()] == []
    assert command("export", "student", "secret", "--out", "other")[0] == 2
    assert command("export", "student", "--out", "pack")[0] == 2

    slow = scale / "solutions/slow_one_block.py"
    full = graded("scale", slow)
    monkeypatch.chdir("pack")
    packed = graded("scale", slow)
    assert (packed.score, packed.speed.ratio) == (full.score, full.speed.ratio)
    for figure in ("roofline", "timeline"):
        pattern = re.compile(f'<section id="{figure}">.*?</section>', re.DOTALL)
        assert pattern.search(html_report(packed))[0] == pattern.search(html_report(full))[0]
    assert "hidden-tests" in packed.checks_skipped
    assert "hidden-tests" not in full.checks_skipped
    assert "only the sample tests were run" in html_report(packed)
    assert command("verify")[0] == 2

    stored = Path("exercises/scale/baseline.json")
    made = json.loads(stored.read_text())
    assert_fits_the_schema(made)
    assert (packed.speed.approximate, full.speed.approximate) == (False, False)
    stored.write_text(json.dumps(made | {"grader": "9.0", "added_later": True}))
    assert graded("scale", scale / "solutions/reference.py").status == "passed"
    (timed,) = made["entries"]["solve"]["timed"]

    def own(**changes):
        return {"entries": {"solve": made["entries"]["solve"] | changes}}

    for change, words in [
        ({"format": 3, "grader": "9.0"}, "has format 3, which is newer.*Install Warpgrade 9.0"),
        ({"format": 0}, "cannot be read"),
        ({"format": 1}, "cannot be read"),
        ({"entries": {}}, "cannot be read"),
        (own(tests=[]), "cannot be read"),
        (own(timed=[]), "cannot be read"),
        (own(timed=[timed | {"modelled_seconds": 0}]), "cannot be read"),
        (own(timed=[timed | {"counters": {"flops": "many"}}]), "cannot be read"),
    ]:
        stored.write_text(json.dumps(made | change))
        with pytest.raises(warpgrade.ExerciseError, match=words):
            graded("scale", slow)


def test_format_1_is_migrated_whatever_its_classes_were_called(tmp_path):
    folder = copy(HERE / "0.1.0/pack/exercises/scale", tmp_path / "scale")
    stored = folder / "baseline.json"
    counters = json.loads(stored.read_text())["baseline"]["ledger"]["counters"]
    stored.write_text(re.sub(r'"type": "\w+"', '"unknown": 1', stored.read_text()))
    migrated = json.loads(packed_text({"solve": read_packed(find_exercise(folder))}, ["numba"]))
    assert_fits_the_schema(migrated)
    migrated = migrated["entries"]["solve"]
    assert migrated["tests"] == [f"sample::test_a_whole_block[{it}]" for it in (2, -0.5)]
    assert migrated["timed"][0] == {
        "case": 0,
        "modelled_seconds": pytest.approx(5.83e-6, abs=5e-9),
        "modelled_kernel_seconds": pytest.approx(5.83e-6, abs=5e-9),
        "counters": counters,
    }


def test_with_no_sample_for_the_speed_size_the_pack_says_so(command, scale):
    samples = scale / "sample_tests.py"
    samples.write_text(samples.read_text().partition("# Runs only")[0])
    status, output = command("export", "student", "scale")
    assert (status, "no speed feedback" in output) == (0, True)
    result = graded("student-pack/exercises/scale", scale / "solutions/reference.py")
    assert (result.score, result.max_score, result.speed) == (60, 60, None)
    assert_fits_the_schema(
        json.loads(Path("student-pack/exercises/scale/baseline.json").read_text())
    )


def test_samples_that_need_a_hidden_file_leave_no_pack(command, scale, edit):
    edit(scale / "sample_tests.py", "import pytest", "import pytest, hidden_tests")
    status, output = command("export", "student")
    assert (status, f"{scale}/sample_tests.py:4:" in output) == (2, True)
    assert [path.name for path in Path().iterdir()] == ["scale"]
