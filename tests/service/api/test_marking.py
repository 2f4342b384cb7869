"""Marks, comments and regrade requests, and what feedback staff and students get."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.service.harness.course import RIGHT, WRONG
from tests.service.pages.reading import table, words
from warpgrade.exercise.course import open_course
from warpgrade.service.assessments import sittings
from warpgrade.service.core import accounts, disclosure, marking, people
from warpgrade.service.core.assignments import extend, publish_course
from warpgrade.service.core.gradebook import standing_of
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Assignment, Job, Submission, Webhook

MARKS = "assignments/homework/marks"
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


def mark(kind, points, student="ada"):
    return {"student": student, "kind": kind, "points": points, "reason": f"<i>{kind}</i>"}


def events():
    waiting = Job.objects.filter(name="webhook").order_by("created_at")
    return [json.loads(each.arguments["body"]) for each in waiting]


def test_a_mark_is_logged_survives_a_regrade_and_is_announced(
    staff_api, instructor, client_of, homework, ada, submit, finish
):
    graded = finish(submit(homework, ada), 70)
    Webhook.objects.create(url="http://localhost/never-called")
    assert staff_api("post", MARKS, mark("adjust", -5))["score"] == 65
    regrade(homework.submissions.all())
    finish(graded, 80)
    assert standing_of(homework, ada).score == 75
    assert staff_api("post", MARKS, mark("override", 40, "ADA"))["raw_score"] == 80
    finish(submit(homework, ada), 100)
    assert table(client_of(instructor).get("/teaching/gradebook.csv"))[0]["homework"] == "40"
    assert "&lt;i&gt;override&lt;/i&gt;" in client_of(ada).get(f"/submissions/{graded.pk}/").text
    assert staff_api("post", MARKS, mark("none", None))["score"] == 100

    log = staff_api("get", "assignments/homework/log?student=ada")
    assert [(each["action"], each["author"], each["before"], each["after"]) for each in log] == [
        ("adjust", "teacher", 70, 65),
        ("regrade", None, 65, 75),
        ("override", "teacher", 75, 40),
        ("unmark", "teacher", 40, 100),
    ]
    told = [(it["type"], it["data"]["score"], it["data"]["gradebook_score"]) for it in events()]
    assert told == [
        ("score.changed", 65, 65),
        ("submission.graded", 80, 75),
        ("score.changed", 40, 40),
        ("submission.graded", 100, 40),
        ("score.changed", 100, 100),
    ]


@one_engine
def test_a_mark_with_no_submission_and_marks_that_are_refused(staff_api, homework, ada):
    assert staff_api("post", MARKS, mark("adjust", 5))["score"] is None
    staff_api("post", MARKS, mark("override", 0))
    assert staff_api("get", "gradebook")[0]["assignments"]["homework"]["score"] == 0
    bad = (mark("override", 101), mark("override", -1), mark("adjust", None), mark("none", 1))
    for body in (*bad, mark("adjust", "nan"), mark("adjust", 1) | {"reason": " "}):
        staff_api("post", MARKS, body, 422)
    staff_api("post", MARKS, mark("adjust", 1, "nobody"), 404)
    assert ada.changes.count() == 2


@one_engine
def test_an_assistant_marks_only_their_sections_from_student_to_student(
    instructor, homework, submit, finish, api_of, client_of
):
    people.enrol("login,role,section\nkim,ta,A\nada,,A\nbob,,B\ncy,,A\ndee,,A")
    kim, ada, bob, dee = map(accounts.find, ("kim", "ada", "bob", "dee"))
    for student in (ada, bob, dee):
        finish(submit(homework, student), 50)
    api_of(kim)("post", MARKS, mark("override", 60, "bob"), 404)
    assert [row["student"] for row in api_of(kim)("get", "gradebook")] == ["ada", "cy", "dee"]
    page, browser = f"/teaching/assignments/homework/students/{ada.pk}/", client_of(kim)
    assert "Next: dee" in words(browser.get(page))
    assert "Next: bob" in words(client_of(instructor).get(page))
    assert "Next: dee" in words(client_of(instructor).get(page, {"section": "A"}))
    refused = browser.post(page, {"action": "override", "points": "500", "text": "Long thought"})
    assert (refused.status_code, "Long thought" in refused.text) == (422, True)
    browser.post(page, {"action": "override", "points": "60", "text": "Read by hand"})
    assert "ada 60 overridden" in words(browser.get("/teaching/gradebook/"))


def test_comments_stay_on_their_lines(staff_api, api_of, client_of, homework, ada, submit, finish):
    graded = finish(submit(homework, ada, "def solve(a, b, out):\r\n    out = a < b\r\n"), 0)
    comments = f"submissions/{graded.pk}/comments"
    made = staff_api("post", comments, {"line": 2, "text": "<b>Why?</b>\0"}, 201)
    for place in ({"line": 3}, {"line": 0}, {"line": 1, "file": "other.py"}, {"file": "mine.py"}):
        staff_api("post", comments, {"text": "Here"} | place, 422)
    regrade(homework.submissions.all())
    finish(graded, 10)
    assert api_of(ada)("get", comments) == [made]
    shown = client_of(ada).get(f"/submissions/{graded.pk}/")
    assert "on line 2 of mine.py" in words(shown)
    assert "out = a < b <b>Why?</b>" in words(shown)
    assert "Comments on attempt 1" in words(client_of(ada).get("/assignments/homework/"))
    api_of(accounts.get_or_create("kim", "assistant"))(
        "delete", f"comments/{made['id']}", None, 403
    )
    staff_api("delete", f"comments/{made['id']}", None, 204)
    assert [each.action for each in ada.changes.all()] == ["comment", "regrade", "uncomment"]


def test_a_regrade_request_is_answered_once(staff_api, api_of, homework, ada, submit, finish):
    student, sent = api_of(ada), submit(homework, ada)
    ask, why = f"submissions/{sent.pk}/regrade-requests", {"text": "Test 3 is wrong"}
    assert student("post", ask, why, 409)["code"] == "not-ready"
    finish(sent, 70)
    asked = student("post", ask, why, 201)
    student("post", ask, why, 409)
    staff_api("post", ask, why, 403)
    assert staff_api("get", "regrade-requests?answered=false") == [asked]
    answer = f"regrade-requests/{asked['id']}/answer"
    staff_api("post", answer, {"text": "It is right"})
    staff_api("post", answer, {"text": "Or not"}, 409)
    assert student("get", "regrade-requests")[0]["answer"] == "It is right"
    student("post", ask, why, 201)


@one_engine
def test_a_mark_counts_in_its_sitting_and_can_earn_the_certificate(
    final, problems, ada, instructor, submit, finish
):
    sitting = sittings.start(final, ada)
    finish(submit(problems[0], ada), 100)
    marking.set_mark(problems[1], ada, instructor, "override", 70, "The machine failed")
    assert (sittings.outcome_of(sitting).score, sitting.certificates.count()) == (170, 1)
    ada.sittings.update(ends_at=timezone.now())
    sittings.allow_retake(final, ada)
    assert sittings.outcome_of(sittings.start(final, ada)).score == 0


@pytest.fixture
def quiz(course):
    with (course / "double/exercise.yaml").open("a") as spec:
        spec.write("hints: [Think of a pair.]\n")
    publish_course()
    return Assignment.objects.create(
        slug="quiz", title="Quiz", exercise="double", feedback="minimal"
    )


@one_engine
def test_staff_see_in_full_what_a_student_cannot_get_even_by_practice(
    quiz, ada, instructor, submit, run_jobs, client_of
):
    practice = Assignment.objects.get(slug="double")
    sent = [submit(quiz, ada, WRONG), submit(practice, ada, WRONG)]
    forwarded = submit(quiz, ada, WRONG, sender=instructor)
    run_jobs()
    student, teacher = client_of(ada), client_of(instructor)
    for path in (f"/api/v1/submissions/{it.pk}/{to}" for it in sent for to in ("result", "report")):
        assert "confidential" in teacher.get(path).text, path
        assert "should be" in teacher.get(path).text, path
        for answer in (
            student.get(path, {"view": "staff"}),
            teacher.get(path, {"view": "student"}),
        ):
            assert "Hidden test 1" in answer.text, path
            assert "confidential" not in answer.text, path
    assert "confidential" not in teacher.get(f"/api/v1/submissions/{forwarded.pk}/result").text
    for path in ("/assignments/quiz/", "/assignments/double/", "/api/v1/assignments/double/task"):
        assert "pair" not in student.get(path).text, path
    assert "pair" in teacher.get("/api/v1/assignments/double/task").text


@one_engine
def test_the_staffs_copy_is_what_full_feedback_gives_and_the_students_has_no_hint(
    samples, ada, instructor, submit, run_jobs
):
    terms = {"title": "Lab", "exercise": "secret", "seeds": "assignment", "seed": 1}
    full, minimal = (
        Assignment.objects.create(slug=each, feedback=each, **terms) for each in ("full", "minimal")
    )
    slow = RIGHT + "    double[1, 32](x, out)\n" * 9
    sent = [submit(full, ada, slow), submit(minimal, ada, slow)]
    run_jobs()
    told, withheld = (Submission.objects.get(pk=each.pk) for each in sent)
    assert disclosure.result_for(instructor, withheld) == disclosure.result_for(instructor, told)
    assert disclosure.report_for(instructor, withheld) == disclosure.report_for(instructor, told)
    assert (withheld.correct, withheld.score) == (True, told.score)
    assert told.score < 100
    hint = open_course().exercise("secret").spec.hints[0]
    assert hint not in disclosure.report_for(ada, withheld)


@one_engine
def test_practice_is_full_again_once_nobody_can_submit(quiz, ada, bob, instructor, final):
    practice, hour = Assignment.objects.get(slug="double"), timedelta(hours=1)
    Assignment.objects.filter(pk=quiz.pk).update(deadline=timezone.now() - hour)
    assert disclosure.feedback_for(practice, ada) == "full"
    sittings.start(final, ada)
    assert [disclosure.feedback_for(practice, each) for each in (ada, bob)] == ["minimal", "full"]
    extend(quiz, ada, instructor, timezone.now() + hour)
    assert disclosure.feedback_for(practice, bob) == "minimal"
