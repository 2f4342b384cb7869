"""Downloading a class's work, exporting and deleting a student, and a large class's page."""

import io
import json
import zipfile

import pytest
from django.apps import apps

from tests.service.pages.reading import words
from warpgrade.service.core import accounts, class_pages, marking, people
from warpgrade.service.core.assignments import extend
from warpgrade.service.core.models import Assignment, Job, Webhook
from warpgrade.service.lti.models import GradeCell, Identity, Platform

one_engine = pytest.mark.parametrize("engine", ["sqlite"])


def unzipped(answer):
    archive = zipfile.ZipFile(io.BytesIO(answer.getvalue()))
    return {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}


def whole_database():
    return str([list(model.objects.values()) for model in apps.get_models()])


def test_the_work_that_counts_or_every_attempt(instructor, client_of, homework, submit, finish):
    ada, odd = accounts.get_or_create("ada"), accounts.get_or_create("../=x")
    for source, score in (("best = 1", 90), ("worse = 1", 10)):
        finish(submit(homework, ada, source), score)
    submit(homework, odd, "waiting = 1")
    teacher = client_of(instructor)
    files = unzipped(teacher.get("/teaching/assignments/homework/submissions.zip"))
    index = files.pop("index.csv")
    assert files == {"ada/mine.py": "best = 1", "__x/mine.py": "waiting = 1"}
    assert "ada/mine.py,ada,,1," in index
    files = unzipped(teacher.get("/api/v1/assignments/homework/submissions.zip?attempts=all"))
    assert (len(files), files["ada/attempt-2/mine.py"]) == (4, "worse = 1")


@pytest.fixture
def busy_term(certificate, ada, bob, instructor, submit, finish, client_of):
    """Ada has a record of every kind, and Bob a submission."""
    lab = Assignment.objects.create(slug="lab", title="Lab", exercise="double", attempt_limit=5)
    Webhook.objects.create(url="http://localhost/never-called", active=True)
    platform = Platform.objects.create(name="Courses", issuer="i", client_id="c", active=False)
    identity = Identity.objects.create(platform=platform, subject="King7", role="student", user=ada)
    GradeCell.objects.create(identity=identity, line_item="http://localhost/c", assignment=lab)
    finish(submit(lab, bob, "bobs = 1"), 50)
    graded = finish(submit(lab, ada, "King = 1"), 70)
    people.update(ada, instructor, sections=["King's"])
    extend(lab, ada, instructor, extra_attempts=1)
    marking.set_mark(lab, ada, instructor, "adjust", 1, "Good, King")
    marking.add_comment(graded, instructor, "Why, King?", line=1)
    marking.request_regrade(graded, ada, "Signed, King")
    client_of(ada).get("/")
    lab.runs.create(student=ada, filename="mine.py", content=b"King = 2")
    class_pages.make_page.function(lab.pk, instructor.pk)
    submit(lab, ada)
    return lab


def test_an_export_has_all_of_one_student_and_nothing_of_another(
    busy_term, ada, instructor, client_of
):
    files = unzipped(client_of(instructor).get("/api/v1/exports/ada"))
    records = json.loads(files["student.json"])
    assert files["submissions/lab/attempt-1/source/mine.py"] == "King = 1"
    assert json.loads(files["submissions/lab/attempt-1/result.json"])["seed"] is None
    assert (records["scores"]["lab"]["score"], len(records["submissions"])) == (71, 4)
    assert records["certificates"][0]["holder"] == "Ada <b>King</b>"
    for said in ("King's", "Why, King?", "Signed, King", "King7", "King = 2", "1 extra attempt"):
        assert said in files["student.json"]
    assert "bob" not in "".join(files.values())


def test_deleting_leaves_no_trace_and_touches_nobody_else(
    busy_term, certificate, ada, bob, instructor, client_of
):
    teacher, page = client_of(instructor), f"/teaching/students/{ada.pk}/delete/"
    assert teacher.post(page, {"username": "bob"}).status_code == 422
    assert "King" in whole_database()
    assert "ada has been deleted" in words(teacher.post(page, {"username": "ada"}, follow=True))
    left = whole_database()
    assert not any(trace in left for trace in ("King", "'ada'", '"ada"', "ada@"))
    assert list(Job.objects.values_list("name", flat=True)) == ["webhook"]
    assert teacher.get(f"/certificates/{certificate.pk}/").status_code == 404
    assert bob.submissions.get().score == 50


def test_a_large_class_page_is_made_by_a_job_and_says_when_it_is_old(
    instructor, client_of, homework, ada, bob, submit, finish, run_jobs, monkeypatch
):
    monkeypatch.setattr(class_pages, "MAX_MADE_AT_ONCE", 0)
    teacher, path = client_of(instructor), "/teaching/assignments/homework/class/"
    finish(submit(homework, ada), 70)
    assert [teacher.get(path).status_code for _ in range(2)] == [202, 202]
    assert run_jobs() == 1
    assert "70 of 100 is the median" in words(teacher.get(path))
    assert run_jobs() == 0
    marking.set_mark(homework, ada, instructor, "override", 90, "Read by hand")
    assert "it has changed since" in words(teacher.get(path))
    run_jobs()
    fresh = words(teacher.get(path))
    assert ("90 of 100 is the median" in fresh, "changed since" in fresh) == (True, False)


@one_engine
def test_an_assistant_is_not_shown_the_page_of_a_section_they_have_lost(
    instructor, client_of, homework, run_jobs, monkeypatch
):
    monkeypatch.setattr(class_pages, "MAX_MADE_AT_ONCE", -1)
    people.enrol("login,role,section\nkim,ta,A\nada,,A\nbob,,B")
    browser, path = client_of(accounts.find("kim")), "/teaching/assignments/homework/class/"
    browser.get(path)
    run_jobs()
    assert browser.get(path).status_code == 200
    people.update(accounts.find("kim"), instructor, sections=["B"])
    assert browser.get(path).status_code == 202
