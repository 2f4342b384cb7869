"""Grace, penalties, slip days and the cut-off."""

import os
import random
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from tests.service.harness.course import RIGHT
from tests.service.harness.processes import COMMAND
from tests.service.pages.reading import table, words
from warpgrade.service.core import accounts, lateness, people
from warpgrade.service.core.assignments import extend, save_assignment
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.gradebook import standing_of
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment, Submission
from warpgrade.service.core.terms import slip_days_left

DUE = datetime(2090, 3, 1, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


@pytest.fixture
def at(monkeypatch):
    """`at(30)` stops the server's clock 30 hours after the deadline."""
    return lambda hours: monkeypatch.setattr(timezone, "now", lambda: DUE + hours * HOUR)


@pytest.fixture
def lab(database):
    def lab(slug="lab", **terms):
        terms = {"deadline": DUE} | terms
        return Assignment.objects.create(slug=slug, title=slug, exercise="vector-add", **terms)

    return lab


def change(assignment, **terms):
    for name, value in terms.items():
        setattr(assignment, name, value)
    save_assignment(assignment)


def test_each_day_begun_after_the_grace_costs_until_the_cutoff(lab, at, ada, submit, finish):
    set_work = lab(grace_minutes=60, late_penalty=30, cutoff=DUE + 73 * HOUR)
    scores = []
    for hours in (0, 1, 1.001, 24, 24.001, 73):
        at(hours)
        scores.append(finish(submit(set_work, ada), 90).score)
    assert scores == [90, 90, 60, 60, 30, 0]
    at(73.001)
    with pytest.raises(Refusal, match="Late work was taken until 2090-03-04 13:00"):
        submit(set_work, ada)


@one_engine
def test_with_no_late_terms_only_the_grace_is_taken(lab, at, ada, instructor, submit, finish):
    set_work = lab(grace_minutes=15)
    at(0.25)
    assert submit(set_work, ada).days_late == 0
    at(0.26)
    with pytest.raises(Refusal, match="deadline"):
        submit(set_work, ada)
    excused = finish(submit(set_work, ada, sender=instructor), 80)
    change(set_work, late_penalty=50)
    assert standing_of(set_work, ada).score == excused.raw_score == 80
    with pytest.raises(ValidationError, match="cut-off"):
        change(set_work, cutoff=DUE + timedelta(minutes=14))


@one_engine
def test_the_best_score_is_the_best_after_its_penalty(lab, at, ada, submit, finish):
    set_work = lab(late_penalty=25)
    at(-1)
    punctual = finish(submit(set_work, ada), 80)
    at(1)
    finish(submit(set_work, ada), 100)
    assert standing_of(set_work, ada).submission == punctual.pk


def test_slip_days_are_shared_and_an_extension_gives_them_back(
    lab, at, ada, instructor, submit, finish
):
    lateness.set_slip_days(3, instructor)
    first, second = (lab(slug, slip_days=2, late_penalty=10) for slug in ("first", "second"))
    for hours, set_work in ((1, first), (2, first), (50, first), (51, second)):
        at(hours)
        last = finish(submit(set_work, ada), 100)
    assert last.late_reason == "20 off for 2 days late, at 10% a day, after 1 slip day"
    assert (standing_of(first, ada).score, slip_days_left(ada)) == (100, 0)

    extend(first, ada, instructor, DUE + 50 * HOUR)
    assert (standing_of(second, ada).score, slip_days_left(ada)) == (90, 1)
    entry = ada.changes.get(assignment=second)
    assert (entry.author, entry.before, entry.after) == (instructor, 80, 90)


@one_engine
def test_slip_days_alone_keep_it_open_while_they_last(lab, at, ada, bob, instructor, submit):
    set_work, ada = lab(slip_days=2), people.update(ada, instructor, extra_slip_days=1)
    at(24)
    assert submit(set_work, ada).late_reason == "1 day late, using 1 slip day"
    with pytest.raises(Refusal, match="deadline"):
        submit(set_work, bob)
    at(25)
    with pytest.raises(Refusal, match="taken until"):
        submit(set_work, ada)


@one_engine
def test_working_it_out_again_agrees_with_each_acceptance(lab, at, ada, instructor, submit):
    rng, hours = random.Random(18), -20
    lateness.set_slip_days(5, instructor)
    labs = [
        lab(f"lab{n}", deadline=DUE + 30 * n * HOUR, slip_days=n, late_penalty=5, grace_minutes=90)
        for n in range(4)
    ]
    for _ in range(18):
        at(hours := hours + rng.uniform(1, 20))
        submit(rng.choice(labs), ada)
    before = list(Submission.objects.order_by("submitted_at").values())
    lateness.settle(ada.pk)
    assert list(Submission.objects.order_by("submitted_at").values()) == before
    assert slip_days_left(ada) == 0


def test_the_raw_score_penalty_and_reason_are_kept_and_shown(
    lab, at, ada, instructor, submit, finish, client_of
):
    set_work = lab(late_penalty=10)
    at(30)
    student, teacher = client_of(ada), client_of(instructor)
    assert "2 days late: it loses 20% of the full marks" in words(student.get("/assignments/lab/"))
    late = finish(submit(set_work, ada), 100)
    regrade(set_work.submissions.all())
    finish(late, 70)
    reason = "20 off for 2 days late, at 10% a day"
    wanted = {"raw_score": 70, "penalty": 20, "score": 50, "late_reason": reason}
    [row] = teacher.get("/api/v1/gradebook").json()
    for told in (student.get(f"/api/v1/submissions/{late.pk}").json(), row["assignments"]["lab"]):
        assert told | wanted == told
    [row] = table(teacher.get("/teaching/assignments/lab/scores.csv"))
    assert (row["lab"], row["raw score"], row["late penalty"]) == ("50", "70", "20")
    for path in ("/", "/assignments/lab/", f"/submissions/{late.pk}/"):
        assert reason in words(student.get(path)), path


@one_engine
def test_a_forms_zone_is_the_browsers_until_the_instructor_chooses(instructor, client_of, lab):
    def zone_shown(client):
        client.cookies["zone"] = "Asia%2FTokyo"
        return (
            client.get("/teaching/new-assignment/").text.partition('" selected>')[0].split('"')[-1]
        )

    teacher = client_of(instructor)
    assert zone_shown(teacher) == "Asia/Tokyo"
    teacher.post("/teaching/new-assignment/", {"zone": "Europe/Oslo"})
    assert zone_shown(client_of(instructor)) == "Europe/Oslo"


@pytest.mark.slow
@one_engine
def test_the_command_tells_of_the_penalty(double, ada, deployment, tmp_path):
    change(double, deadline=timezone.now() - HOUR, late_penalty=10)
    deployment.serve("--sandbox", "local")
    (tmp_path / "mine.py").write_text(RIGHT)
    access = {"WARPGRADE_SERVER": deployment.url, "WARPGRADE_TOKEN": accounts.issue_token(ada)[1]}
    command = [*COMMAND, "submit", double.slug, tmp_path / "mine.py"]
    ran = subprocess.run(command, env=os.environ | access, capture_output=True, text=True)
    assert "It is late: 10 off for 1 day late" in ran.stderr
