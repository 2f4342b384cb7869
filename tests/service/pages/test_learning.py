"""A student's pages, with no script."""

import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from tests.service.harness.course import RIGHT_IN_TRITON
from tests.service.pages.reading import editor, words
from warpgrade.exercise.course import open_course
from warpgrade.service.core import grading
from warpgrade.service.core.models import Assignment, Extension, Submission
from warpgrade.service.pages.rendering import lesson_of

PAGE = "/assignments/double/"
TYPED = "\n# </textarea><script>é &amp;\nx = 1\n"
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


@pytest.fixture
def practice(course):
    return Assignment.objects.get(slug="double")


def test_the_first_page_shows_progress_and_a_students_own_terms(
    practice, ada, client_of, submit, finish
):
    due = timezone.now().replace(year=2090, month=5, day=4, hour=12, minute=0)
    graded = Assignment.objects.create(
        slug="one", title="Week one", exercise="double", deadline=due, attempt_limit=2
    )
    Assignment.objects.create(slug="two", title="Draft", exercise="double", published=False)
    Extension.objects.create(assignment=graded, student=ada, deadline=due + timedelta(days=1))
    finish(submit(practice, ada), 100)
    submit(graded, ada)
    text = words(client_of(ada).get("/"))
    assert "Week one Due 2090-05-05 12:00 UTC. Attempts left: 1. Waiting" in text
    assert "First steps1 of 1 with full marks Double a vector 100 / 100" in text
    assert "Draft" not in text


def test_the_editor_starts_from_the_starter_then_the_last_submission(course, ada, client_of):
    student, starter = client_of(ada), (course / "double/starter.py").read_text()
    assert editor(student.get(PAGE)) == starter
    student.post(PAGE, {"code": "first = 1"})
    sent = student.post(PAGE, {"code": TYPED.replace("\n", "\r\n")})
    assert student.get(f"{sent.url}source").content == TYPED.encode()
    assert editor(student.get(PAGE)) == TYPED
    assert editor(student.get(PAGE, {"from": "1"})) == "first = 1"
    assert editor(student.get(PAGE, {"from": "starter"})) == starter


def test_a_double_click_is_one_attempt_but_changed_code_is_another(course, ada, client_of):
    student = client_of(ada)
    sent = [student.post(PAGE, {"code": code, "key": "k"}).url for code in ("a", "a", "b")]
    assert sent[0] == sent[1] != sent[2]
    assert ada.submissions.count() == 2


@one_engine
def test_an_upload_is_sent_as_it_is(course, ada, client_of):
    upload = SimpleUploadedFile("work.zip", b"PK\0\xff")
    client_of(ada).post(PAGE, {"code": "ignored", "send": "file", "file": upload})
    sent = Submission.objects.get()
    assert (sent.filename, bytes(sent.source.content)) == ("work.zip", b"PK\0\xff")
    assert "TODO" in editor(client_of(ada).get(PAGE))


@one_engine
def test_no_refusal_loses_typed_work(practice, ada, client_of, submit):
    def refused(client, status, reason, **more):
        answer = client.post(PAGE, {"code": TYPED, **more})
        assert (answer.status_code, editor(answer)) == (status, TYPED)
        assert reason in words(answer)

    student, strict = client_of(ada), Client(enforce_csrf_checks=True)
    strict.force_login(ada)
    submit(practice, ada)
    refused(student, 422, "Choose a file", send="file")
    refused(student, 422, "chosen too", send="code", file=SimpleUploadedFile("a.py", b"x"))
    refused(Client(), 403, "signed out")
    refused(strict, 403, "out of date")
    rows = Assignment.objects.filter(pk=practice.pk)
    rows.update(attempt_limit=1)
    refused(student, 403, "No attempts are left")
    rows.update(deadline=timezone.now())
    refused(student, 403, "The deadline was")
    rows.update(published=False)
    refused(student, 404, "no such page")
    assert ada.submissions.count() == 1


def test_a_submissions_page_follows_it_to_the_report(practice, ada, client_of, submit, finish):
    student, sent = client_of(ada), submit(practice, ada)
    path = f"/submissions/{sent.pk}/"
    waiting = student.get(f"{path}status").json()
    assert 'http-equiv="refresh"' in student.get(path).text
    assert student.get(f"{path}report").status_code == 409
    grading.hold("a private fault", str(sent.pk), 1)
    held = words(student.get(path))
    assert "it is not a zero" in held
    assert "a private fault" not in held
    finish(sent, 70)
    assert student.get(f"{path}status").json() != waiting
    assert "70 / 100" in words(student.get(path))
    assert 'http-equiv="refresh"' not in student.get(path).text
    assert student.get(f"{path}report")["Content-Security-Policy"].startswith("sandbox;")


def test_the_leaderboard_has_only_those_who_opt_in(practice, ada, bob, client_of, submit, finish):
    for student in (ada, bob):
        finish(submit(practice, student), 100, ratio=1.25)
    watcher = client_of(bob)
    assert "Nobody is listed" in words(watcher.get(f"{PAGE}leaderboard/"))
    client_of(ada).post("/account/", {"leaderboard_name": "<i>Warp"})
    assert words(watcher.get(f"{PAGE}leaderboard/")).endswith("(modelled) 1 <i>Warp 100 1.25×")  # noqa: RUF001
    client_of(ada).post("/account/", {"leaderboard_name": ""})
    assert "Nobody is listed" in words(watcher.get(f"{PAGE}leaderboard/"))


def test_the_leaderboard_labels_an_approximate_ratio(practice, ada, client_of, submit, finish):
    verdict = finish(submit(practice, ada), 100, ratio=1.25).verdict
    verdict.result = verdict.result.replace('"approximate": false', '"approximate": true')
    verdict.save()
    student = client_of(ada)
    student.post("/account/", {"leaderboard_name": "Warp"})
    assert words(student.get(f"{PAGE}leaderboard/")).endswith("1.25×, approximate")  # noqa: RUF001


def test_a_student_makes_and_revokes_a_token(ada, client_of):
    student = client_of(ada)
    secret = re.search(r"wg_\S+", student.post("/account/tokens/").text)[0]
    terminal = Client(headers={"Authorization": f"Bearer {secret}"})
    assert terminal.get("/api/v1/submissions").status_code == 200
    assert secret not in student.get("/account/").text
    student.post(f"/account/tokens/{ada.tokens.latest('pk').pk}/revoke/")
    assert terminal.get("/api/v1/submissions").status_code == 401


@one_engine
def test_a_lesson_runs_nothing_and_serves_only_its_own_pictures(course, ada, client_of):
    (course / "double/shown.png").write_bytes(b"shown")
    (course / "double/unshown.png").write_bytes(b"an answer")
    (course / "double/README.md").write_text(
        "<script>a</script> [b](javascript:c) ![](./shown.png) ![](hidden_tests.py)\n"
        "![](../secret/plan.svg)\n\n| d |\n|--:|\n| 1 |\n\n```python\nif '<e>': pass\n```\n"
    )
    student = client_of(ada)
    answer = student.get(PAGE)
    for unwanted in ("<script>a", 'href="javascript', "style=", "<e>"):
        assert unwanted not in answer.text
    assert '<td class="right">' in answer.text
    assert "default-src 'none'" in answer["Content-Security-Policy"]
    assert "unsafe" not in answer["Content-Security-Policy"]
    assert student.get(f"{PAGE}figures/shown.png").content == b"shown"
    for name in ("unshown.png", "hidden_tests.py", "../secret/plan.svg"):
        assert student.get(f"{PAGE}figures/{name}").status_code == 404


def test_every_bundled_lesson_renders():
    course = open_course()
    for name in course.ids:
        assert "<p>" in lesson_of(course.exercise(name)).html


@one_engine
def test_a_broken_course_file_stops_no_submission(course, ada, client_of):
    (course / "course.yaml").write_text("tracks: [")
    student = client_of(ada)
    assert "Double a vector" in words(student.get("/"))
    assert "cannot be read just now" in words(student.get(PAGE))
    assert student.post(PAGE, {"code": "x"}).status_code == 302


@one_engine
def test_the_editor_offers_cpp_and_names_the_file_by_what_is_typed(course, ada, client_of):
    student = client_of(ada)
    assert "?from=starter&amp;language=cuda#work" in student.get(PAGE).text
    starter = editor(student.get(PAGE, {"from": "starter", "language": "cuda"}))
    assert starter == student.get("/api/v1/exercises/double").json()["starters"]["cuda"]
    student.post(PAGE, {"code": starter})
    assert editor(student.get(PAGE)) == starter
    student.post(PAGE, {"code": "def solve(): pass"})
    assert [it.filename for it in ada.submissions.order_by("attempt")] == ["mine.cu", "mine.py"]


@one_engine
def test_the_editor_offers_triton_once_it_has_a_solution(course, ada, client_of):
    student = client_of(ada)
    assert "language=triton" not in student.get(PAGE).text
    solution = f'"""\nExpected: full-marks\n"""\n{RIGHT_IN_TRITON}'
    (course / "double/solutions/good_triton.py").write_text(solution)
    assert "?from=starter&amp;language=triton#work" in student.get(PAGE).text
    starter = editor(student.get(PAGE, {"from": "starter", "language": "triton"}))
    assert starter == student.get("/api/v1/exercises/double").json()["starters"]["triton"]
