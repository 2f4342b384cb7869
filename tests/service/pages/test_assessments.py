"""Time limits, hidden problems and pass marks."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.service.pages.reading import editor, table, words
from warpgrade.service.assessments import exams, sittings
from warpgrade.service.assessments.models import Certificate
from warpgrade.service.assessments.sittings import outcome_of
from warpgrade.service.core import grading
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment

FINAL, MANAGE = "/assessments/final/", "/teaching/assessments/final/"
UNSEEN = "/assignments/final-2/"
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


def by_api(client):
    form = {"assignment": "final-2", "file": SimpleUploadedFile("a.py", b"x")}
    return client.post("/api/v1/submissions", form).status_code


def sees_the_riddle(client):
    paths = (UNSEEN, f"{UNSEEN}?from=starter", "/", FINAL, "/assignments/secret/")
    paths += ("/api/v1/exercises/secret", "/api/v1/assignments")
    figure = client.get(f"{UNSEEN}figures/plan.svg").status_code == 200
    return figure or any("riddle" in client.get(path).text for path in paths)


def test_an_assessment_is_closed_until_an_instructor_opens_it(course, ada, instructor, client_of):
    student, teacher = client_of(ada), client_of(instructor)
    assert "is closed" in words(student.get(FINAL))
    assert student.post(FINAL).status_code == 403
    teacher.post(MANAGE, {"student": "ada", "minutes": 30})
    teacher.post(MANAGE, {"action": "open", "basis": "measured"})
    assert "You have 30 minutes more" in words(student.get(FINAL))
    student.post(FINAL)
    student.post(FINAL)
    sitting = ada.sittings.get()
    assert (sitting.ends_at - sitting.started_at).total_seconds() == 90 * 60
    terms = Assignment.objects.exclude(problem=None).values_list("basis", "feedback")
    assert list(terms) == [("measured", "minimal")] * 2


def test_problems_are_shown_and_taken_only_in_the_window(final, ada, bob, client_of, wait):
    student = client_of(ada)
    assert (sees_the_riddle(student), by_api(student)) == (False, 403)
    student.post(FINAL)
    wait(59)
    assert (sees_the_riddle(student), by_api(student)) == (True, 202)
    assert (sees_the_riddle(client_of(bob)), by_api(client_of(bob))) == (False, 403)
    assert student.get(f"{UNSEEN}leaderboard/").status_code == 404
    wait(2)
    assert (sees_the_riddle(student), by_api(student)) == (False, 403)
    late = student.post(UNSEEN, {"code": "nearly = 1"})
    assert "Your time ended" in words(late)
    assert editor(late) == "nearly = 1"
    assert student.post(FINAL).status_code == 403


@one_engine
def test_an_ordinary_assignment_does_not_show_an_unseen_problem(course, ada, client_of):
    Assignment.objects.create(slug="secret", title="Secret", exercise="secret")
    assert not sees_the_riddle(client_of(ada))


def test_what_was_sent_in_time_counts_however_late_and_a_fault_is_no_fail(
    final, problems, ada, submit, finish, wait, client_of
):
    sitting = sittings.start(final, ada)
    finish(submit(problems[0], ada), 100)
    finish(submit(problems[0], ada), 0)
    last = submit(problems[1], ada)
    wait(10_000)
    exams.close_exam(final)
    grading.hold("The worker broke.", str(last.pk), 1)
    assert "Waiting for grading" in words(client_of(ada).get(FINAL))
    regrade(ada.submissions.filter(pk=last.pk))
    assert outcome_of(sitting).state == "waiting"
    finish(last, 60)
    assert outcome_of(sitting).state == "passed"


def test_a_retake_starts_from_nothing(
    final, problems, ada, instructor, client_of, submit, finish, wait
):
    first, teacher = sittings.start(final, ada), client_of(instructor)
    finish(submit(problems[0], ada), 100)
    finish(submit(problems[1], ada), 59.99)
    retake = (f"/teaching/sittings/{first.pk}/", {"action": "retake"})
    assert teacher.post(*retake).status_code == 409
    wait(61)
    teacher.post(*retake)
    teacher.post(*retake)
    sittings.give_extra_time(final, ada, 30)
    assert "Start the retake" in words(client_of(ada).get(FINAL))
    sittings.start(final, ada)
    finish(submit(problems[1], ada), 100)
    wait(91)
    rows = table(teacher.get(f"{MANAGE}sittings.csv"))
    assert [(row["score"], row["state"]) for row in rows] == [
        ("159.99", "failed"),
        ("100", "failed"),
    ]
    assert "Not passed" in words(teacher.get(MANAGE))
    assert not Certificate.objects.exists()
    with pytest.raises(Refusal, match="You have sat"):
        sittings.start(final, ada)


def test_extra_time_reopens_a_sitting_and_closing_cuts_none_short(final, ada, client_of, wait):
    student = client_of(ada)
    student.post(FINAL)
    exams.close_exam(final)
    assert by_api(student) == 202
    wait(61)
    for _ in range(2):
        sittings.give_extra_time(final, ada, 10)
    assert by_api(student) == 202
    wait(10)
    assert by_api(student) == 403


@one_engine
def test_an_untimed_sitting_lasts_while_the_assessment_is_open(course, ada, submit, wait):
    exam = exams.open_exam("open-book", "modelled")
    problem = Assignment.objects.get(problem__exam=exam)
    sittings.start(exam, ada)
    wait(100_000)
    submit(problem, ada)
    exams.close_exam(exam)
    with pytest.raises(Refusal, match="has been closed"):
        submit(problem, ada)


@one_engine
def test_a_sitting_keeps_its_terms_when_the_course_changes(course, final, ada, bob):
    early, path = sittings.start(final, ada), course / "course.yaml"
    path.write_text(
        path.read_text().replace("[double, secret], pass_mark: 80", "[secret], pass_mark: 50")
    )
    late = sittings.start(exams.open_exam("final", "modelled"), bob)
    assert (outcome_of(early).needed, outcome_of(late).needed) == (160, 50)


@one_engine
def test_an_instructor_previews_problems_but_cannot_loosen_them(final, ada, instructor, client_of):
    teacher, problem = client_of(instructor), "/teaching/assignments/final-2/"
    sittings.start(final, ada)
    assert "riddle" in teacher.get(UNSEEN).text
    assert "takes its terms from The final" in words(teacher.get(problem))
    assert teacher.post(problem, {"feedback": "full"}).status_code == 409
    assert "Sitting 1 Under way 0 / 200" in words(teacher.get(f"/teaching/students/{ada.pk}/"))
