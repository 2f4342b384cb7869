"""An instructor's pages."""

import io
import re
import zipfile
from datetime import UTC, datetime

import pytest
from django.test import Client

from tests.service.harness.waiting import until
from tests.service.pages.reading import table, words
from warpgrade.service.core import class_pages, grading
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.assignments import terms_for
from warpgrade.service.core.models import Assignment, Status, User
from warpgrade.service.core.people import enrol

ROSTER, HOMEWORK = "/teaching/students/", "/teaching/assignments/homework/"
TERMS = {"title": "Week one", "zone": "UTC", "counts": "best", "published": "on"}
TERMS |= {"basis": "modelled", "feedback": "full"}
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


@pytest.fixture
def teacher(instructor, client_of):
    return client_of(instructor)


def test_links_sign_the_right_student_in(teacher, ada, bob):
    User.objects.filter(pk=ada.pk).update(name="=cmd()")
    first, _ = table(teacher.post(f"{ROSTER}links/"))
    assert first["name"] == "'=cmd()"
    assert "signed in as ada" in signed_in_by(first["link"])
    assert [row["username"] for row in table(teacher.post(f"{ROSTER}links/"))] == ["bob"]
    shown = teacher.post(f"{ROSTER}{bob.pk}/", {"action": "link"}).text
    assert "signed in as bob" in signed_in_by(re.search(r"http://testserver[^<]+", shown)[0])


def signed_in_by(link):
    browser = Client()
    browser.post(link)
    return words(browser.get("/account/"))


def test_a_deadline_is_read_and_shown_in_the_forms_zone(teacher):
    terms = TERMS | {"deadline": "2090-07-01T23:59", "zone": "America/New_York"}
    teacher.post("/teaching/new-assignment/", terms | {"slug": "homework", "exercise": "relu"})
    assert Assignment.objects.get(slug="homework").deadline == datetime(
        2090, 7, 2, 3, 59, tzinfo=UTC
    )
    shown = teacher.get(HOMEWORK).text
    assert 'value="2090-07-01T23:59:00"' in shown
    assert 'value="America/New_York" selected' in shown
    assert "2090-07-02 03:59 UTC" in shown


@one_engine
def test_bad_terms_are_explained_and_not_saved(teacher, course):
    for change, reason in (
        ({"opens_at": "2090-01-02T00:00", "deadline": "2090-01-01T00:00"}, "after the opening"),
        ({"deadline": "2030-03-31T02:30", "zone": "Europe/Paris"}, "may not exist"),
        ({"deadline": "0001-01-01T00:00", "zone": "Asia/Tokyo"}, "looks like a slip"),
        ({"zone": "../etc"}, "valid choice"),
        ({"attempt_limit": "0"}, "greater than or equal to 1"),
        ({"slug": "double"}, "already exists"),
        ({"exercise": "secret"}, "valid choice"),
    ):
        form = TERMS | {"slug": "new", "exercise": "double"} | change
        assert reason in words(teacher.post("/teaching/new-assignment/", form)), change
    assert not Assignment.objects.filter(title="Week one").exists()


def test_terms_and_extensions_reach_the_student(teacher, homework, ada):
    def extend(**form):
        return teacher.post(f"{HOMEWORK}extensions/", {"student": "ada", "zone": "UTC", **form})

    assert "no deadline to extend" in words(extend(deadline="2090-01-01T00:00"))
    teacher.post(HOMEWORK, TERMS | {"deadline": "2090-01-01T00:00", "attempt_limit": 2})
    homework.refresh_from_db()
    assert 'has no "nobody"' in words(extend(student="nobody"))
    extend(deadline="2090-01-03T00:00", extra_attempts=1)
    assert "2090-01-03 00:00 UTC +1 attempts" in words(teacher.get(HOMEWORK))
    assert terms_for(homework, ada).attempt_limit == 3
    extend()
    assert terms_for(homework, ada).deadline == homework.deadline


def test_results_show_in_the_class_page_and_the_export(teacher, homework, ada, bob, submit, finish):
    best = finish(submit(homework, ada), 70)
    finish(submit(homework, ada), 20)
    submit(homework, bob)
    cohort = teacher.get(f"{HOMEWORK}class/")
    assert f"/submissions/{best.pk}/" in cohort.text
    assert "not been graded yet" in cohort.text
    assert [row["homework"] for row in table(teacher.get(f"{HOMEWORK}scores.csv"))] == ["70", ""]
    assert "Homework None Any 2 of 2" in words(teacher.get("/teaching/"))
    assert "attempt 2" in words(teacher.get(f"{ROSTER}{ada.pk}/"))
    teacher.post(HOMEWORK, TERMS | {"counts": "last"})
    assert table(teacher.get("/teaching/gradebook.csv"))[0]["homework"] == "20"


def test_held_submissions_are_listed_and_released(teacher, homework, ada, submit, finish):
    graded, held = finish(submit(homework, ada), 70), submit(homework, ada)
    grading.hold("The disk is full.", str(held.pk), 1)
    assert "The disk is full." in teacher.get("/teaching/held/").text
    teacher.post("/teaching/held/")
    states = ada.submissions.order_by("attempt").values_list("status", "round")
    assert list(states.all()) == [(Status.GRADED, 1), (Status.QUEUED, 2)]
    teacher.post(f"/teaching/submissions/{graded.pk}/regrade/")
    teacher.post(f"{HOMEWORK}regrade/")
    assert list(states.all()) == [(Status.QUEUED, 3), (Status.QUEUED, 3)]


@one_engine
def test_a_student_who_is_turned_off_is_signed_out(teacher, ada, client_of):
    student = client_of(ada)
    teacher.post(f"{ROSTER}{ada.pk}/", {"action": "turn-off"})
    assert student.get("/account/").url == "/sign-in/"


@one_engine
def test_a_long_roster_comes_in_pages(teacher):
    enrol("\n".join(f"s{number:02}" for number in range(60)))
    assert "s59" not in words(teacher.get(ROSTER))
    assert "s59 Never Previous Page 2 of 2" in words(teacher.get(ROSTER, {"page": 2}))


@one_engine
def test_a_persons_details_and_slip_days_are_saved(teacher, ada, bob, client_of):
    page = f"{ROSTER}{ada.pk}/"
    User.objects.filter(pk=bob.pk).update(email="bob@example.test")
    details = {"name": "Ada King", "role": "student", "sections": "B; A", "extra_slip_days": 1}
    refused = teacher.post(page, details | {"email": "BOB@example.test"})
    assert (refused.status_code, 'address of "bob"' in words(refused)) == (422, True)
    assert teacher.post("/teaching/slip-days/", {"slip_days": -1}).status_code == 422
    teacher.post("/teaching/slip-days/", {"slip_days": 2})
    assert "In A; B. Slip days left: 3 of 3" in words(teacher.post(page, details, follow=True))
    teacher.post(page, details | {"role": "assistant"})
    assert client_of(ada).get("/teaching/").status_code == 200


@one_engine
def test_an_extension_in_the_admin_site_lifts_a_penalty(teacher, homework, ada, submit, finish):
    teacher.post(HOMEWORK, TERMS | {"deadline": "2020-01-01T00:00", "late_penalty": 1})
    assert finish(submit(homework, ada), 70).score == 0
    form = {"assignment": homework.pk, "student": ada.pk, "extra_attempts": 0}
    later = {"deadline_0": "2090-01-01", "deadline_1": "00:00"}
    teacher.post("/admin/core/extension/add/", form | later)
    assert ada.submissions.get().score == 70
    teacher.post(f"/admin/core/extension/{ada.extensions.get().pk}/delete/", {"post": "yes"})
    assert ada.submissions.get().score == 0


@one_engine
def test_a_zip_is_marked_file_by_file_and_an_unreadable_one_as_a_whole(teacher, homework, ada):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("work.py", "import part\ndef solve(a, b, out): pass\n")
        archive.writestr("part.py", "SIZE = '<b>'\n")
    accept(homework, ada, "work.zip", saved.getvalue())
    page = f"{HOMEWORK}students/{ada.pk}/"
    comment = {"action": "comment", "attempt": 1, "file": "part.py", "line": 1, "text": "Unused"}
    shown = words(teacher.post(page, comment, follow=True))
    assert re.search(r"work\.py .* part\.py 1SIZE = '<b>' teacher, .* Unused", shown)
    accept(homework, ada, "work.zip", saved.getvalue()[:40])
    assert "no source code to show" in words(teacher.get(page))


@pytest.mark.slow
@one_engine
def test_a_server_makes_the_page_of_a_large_class(teacher, homework, deployment, submit, finish):
    plan = enrol("\n".join(f"s{number}" for number in range(class_pages.MAX_MADE_AT_ONCE + 1)))
    for student in User.objects.filter(role="student"):
        finish(submit(homework, student), 70)
    assert teacher.get(f"{HOMEWORK}class/").status_code == 202
    deployment.serve("--workers", 0)
    scored = f"{plan.added} of {plan.added} scored"
    until(lambda: scored in words(teacher.get(f"{HOMEWORK}class/")), "the class page")
