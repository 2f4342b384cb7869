"""A student pack from another time model grades, and every format calls its ratio approximate."""

import csv
import dataclasses
import json
import sys
from xml.etree import ElementTree

import pytest

import warpgrade
from tests.released.releases import HERE, VIRTUAL, command, copy, run
from warpgrade.export import autolab, gradescope, prairielearn
from warpgrade.export.feedback import report_text
from warpgrade.report.junit import junit_report

RELEASE = HERE / "0.1.0"
SLOW = RELEASE / "inputs/course/scale/solutions/slow_one_warp.py"
LABELLED = "times the reference's time, modelled and approximate"


def pack_of_another_model(folder):
    exercise = copy(RELEASE / "pack/exercises/scale", folder / "scale")
    stored = json.loads((exercise / "baseline.json").read_text())
    (exercise / "baseline.json").write_text(json.dumps(stored | {"model": "0"}))
    return exercise


def graded(exercise):
    return warpgrade.grade(exercise, SLOW, device="virtual", sandbox="local", seed=1)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return graded(pack_of_another_model(tmp_path_factory.mktemp("pack")))


def test_it_keeps_its_budgets_and_its_tiers(result):
    assert [(budget.counter, budget.met) for budget in result.budgets] == [
        ("sectors_per_request", True),
        ("launches", True),
    ]
    assert (result.score, result.max_score, result.speed.next_tier.within) == (75, 100, 3)
    assert result.to_dict()["speed"]["approximate"] is True


def test_text_html_and_junit_say_so(result):
    assert LABELLED in report_text(result)
    assert "another version of the time model" in report_text(result)
    page = warpgrade.html_report(result).replace("&#39;", "'")
    for words in (LABELLED, "the comparison is approximate", "shares are approximate"):
        assert words in page
    failure = ElementTree.fromstring(junit_report(result)).find(".//failure")
    assert failure.get("message").endswith(LABELLED)


def test_an_exact_ratio_has_no_such_label(result):
    exact = dataclasses.replace(result, speed=dataclasses.replace(result.speed, approximate=False))
    for render in (report_text, warpgrade.html_report, junit_report):
        assert "approximate" not in render(exact)


def test_the_platforms_say_so(result):
    assert json.loads(gradescope.report(result))["leaderboard"][1]["name"].endswith("approximate")
    assert LABELLED in json.loads(prairielearn.report(result))["tests"][2]["output"]
    assert LABELLED in autolab.report(result)
    assert json.loads(autolab.report(result).splitlines()[-1])["scoreboard"] == [75, "-"]


def test_minimal_feedback_keeps_the_label(tmp_path):
    exercise = pack_of_another_model(tmp_path)
    with (exercise / "exercise.yaml").open("a") as spec:
        spec.write("feedback: minimal\n")
    assert LABELLED in report_text(graded(exercise))


@pytest.mark.slow
def test_a_batch_says_so(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/student1.py").write_bytes(SLOW.read_bytes())
    exercise = pack_of_another_model(tmp_path)
    command("batch", exercise, "class", "--out", "out", *VIRTUAL, cwd=tmp_path)
    (row,) = csv.DictReader((tmp_path / "out/grades.csv").read_text().splitlines())
    assert (row["speed_basis"], row["note"]) == ("modelled", "the speed ratio is approximate")
    assert "by modelled and approximate time" in (tmp_path / "out/class.html").read_text()


@pytest.mark.slow
def test_the_notebook_magic_says_so(tmp_path):
    pack_of_another_model(tmp_path)
    line = " ".join(("./scale", *VIRTUAL))
    code = f"get_ipython().run_cell_magic('warpgrade', {line!r}, {SLOW.read_text()!r})"
    shell = (sys.executable, "-m", "IPython", "--ext", "warpgrade", "-c", code)
    assert LABELLED in run(*shell, cwd=tmp_path, IPYTHONDIR=tmp_path / "ipython").stdout
