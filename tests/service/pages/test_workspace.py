"""Runs, verdicts and comparisons, through the pages with no script and through the API."""

import html
import io
import json
import re
import zipfile
from datetime import timedelta

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from tests.service.harness.course import OUT_OF_BOUNDS, RIGHT, SAMPLES
from tests.service.pages.reading import editor, words
from warpgrade.service.assessments import sittings
from warpgrade.service.core import accounts, grading
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.assignments import publish_course
from warpgrade.service.core.models import Assignment, Job
from warpgrade.service.workspace import runs
from warpgrade.service.workspace.models import Run

PAGE = "/assignments/graded/"
WITH_A_SPARE_LOAD = RIGHT.replace("out[cuda.threadIdx.x] =", "out[cuda.threadIdx.x] = 0 * x[0] +")
one_engine = pytest.mark.parametrize("engine", ["sqlite"])


@pytest.fixture
def graded(samples, monkeypatch):
    monkeypatch.setattr(grading.this_worker, "sandbox", "local")
    return Assignment.objects.create(slug="graded", title="Graded", exercise="double")


def start(client, code=RIGHT, assignment="graded"):
    form = {"assignment": assignment, "file": SimpleUploadedFile("mine.py", code.encode())}
    return client.post("/api/v1/runs", form)


def marks(answer):
    return json.loads(html.unescape(re.search("data-marks='([^']*)'", answer.text)[1]))


def test_a_run_tries_only_the_samples_and_costs_no_attempt(
    graded, course, ada, client_of, run_jobs
):
    (course / "double/hidden_tests.py").write_text(
        SAMPLES.replace("public", "confidential").replace("2 * x", "3 * x")
    )
    publish_course()
    Assignment.objects.update(attempt_limit=1)
    student = client_of(ada)
    page = student.post(PAGE, {"code": RIGHT, "send": "run"}).url
    assert "Run of the samples Waiting" in words(student.get(page))
    assert run_jobs() == 1

    answer, key = student.get(page), Run.objects.get().pk
    assert "The samples pass" in words(answer)
    assert "Attempts left: 1 of 1" in words(answer)
    assert editor(student.get(PAGE)) == RIGHT
    assert [cost["line"] for cost in marks(answer)["costs"]][-1] == 6
    run = student.get(f"/api/v1/runs/{key}").json()
    assert (run["status"], run["result"]["correct"]) == ("done", True)
    assert "hidden-tests" in run["result"]["checks_skipped"]
    assert run["profile"]["counters"]["sectors_per_request"] == 4
    report = student.get(f"/api/v1/runs/{key}/report").text
    assert report == student.get(f"/runs/{key}/report").text
    for text in (answer.text, json.dumps(run), report):
        assert ("a public case" in text, "confidential" in text) == (True, False)
    assert not ada.submissions.exists()


@one_engine
def test_a_run_marks_its_finding_and_needs_no_sample_of_the_speed_size(
    graded, course, ada, client_of, run_jobs
):
    (course / "double/sample_tests.py").write_text(
        "def test_two(run):\n    run(x=[1] * 32).assert_close(out=[2] * 32)\n"
    )
    publish_course()
    student = client_of(ada)
    start(student, OUT_OF_BOUNDS + "print('<b>mine</b>')\n")
    run_jobs()
    answer = student.get(PAGE)
    assert "Not correct yet" in words(answer)
    assert "<b>mine" not in answer.text
    assert "Your program printed <b>mine</b>" in words(answer)
    first = marks(answer)["findings"][0]
    assert (first["line"], first["severity"]) == (6, "error")


@one_engine
def test_a_run_tries_each_part_that_has_samples(graded, course, ada, client_of, run_jobs):
    folder, names = course / "double", ("first", "second", "third")
    task = yaml.safe_load((folder / "exercise.yaml").read_text())
    whole = {key: task.pop(key) for key in ("format", "title", "hints")}
    parts = {"parts": dict.fromkeys(names, task)}
    (folder / "exercise.yaml").write_text(yaml.safe_dump(whole | parts, sort_keys=False))
    tests = [
        SAMPLES.replace("def test_a", f'@pytest.mark.part("{name}")\ndef test_{name}')
        for name in names
    ]
    (folder / "sample_tests.py").write_text("".join(tests[:2]))
    (folder / "hidden_tests.py").write_text("".join(tests))
    code = "".join(RIGHT.replace("solve", name) for name in names)
    (folder / "solutions/reference.py").write_text(code)
    publish_course()
    student = client_of(ada)
    key = start(student, code).json()["id"]
    run_jobs()
    text = words(student.get(PAGE))
    assert [f"{name}: correctness" in text for name in names] == [True, True, False]
    counters = student.get(f"/api/v1/runs/{key}").json()["profile"]["counters"]
    assert counters["sectors_per_request"] == 4


@one_engine
def test_two_attempts_are_compared_by_source_and_counters(graded, ada, client_of, submit, run_jobs):
    first, second = (submit(graded, ada, code) for code in (WITH_A_SPARE_LOAD, RIGHT))
    run_jobs()
    student = client_of(ada)
    found = student.get(f"/api/v1/submissions/{second.pk}/comparison").json()
    loads = [found[side]["counters"]["global_load_requests"] for side in ("before", "after")]
    assert loads[0] == loads[1] + 1
    changes = [line for line in found["files"][0]["lines"] if line["change"] != "same"]
    assert [tuple(line.values()) for line in changes] == [
        ("removed", 6, None, WITH_A_SPARE_LOAD.splitlines()[5]),
        ("added", None, 6, RIGHT.splitlines()[5]),
    ]
    page = student.get(f"/submissions/{first.pk}/comparison/", {"before": second.pk})
    assert "From attempt 2 to attempt 1" in words(page)
    assert re.search(rf"global_load_requests \D+ {loads[1]:g} ?{loads[0]:g}", words(page))
    profile = student.get(f"/api/v1/submissions/{second.pk}/profile").json()
    assert max(profile["lines"], key=lambda line: line["share"])["line"] == 6
    assert marks(student.get(PAGE))["costs"]

    # Until the regrade that a change to minimal feedback starts, nothing of the old verdict shows.
    Assignment.objects.update(feedback="minimal")
    assert student.get(f"/api/v1/submissions/{second.pk}/profile").json() is None
    hidden = student.get(f"/api/v1/submissions/{second.pk}/comparison").json()
    assert hidden["after"]["counters"] == {}
    assert marks(student.get(PAGE)) is None


@one_engine
def test_minimal_feedback_gives_no_hint_and_no_profile(
    graded, course, ada, client_of, submit, run_jobs
):
    student, starter = client_of(ada), (course / "double/starter.py").read_text()
    assert "A hint about" in student.get(PAGE).text
    earlier = start(student).json()["id"]
    run_jobs()
    Assignment.objects.update(feedback="minimal")
    assert student.get(f"/api/v1/runs/{earlier}").json()["result"] is None
    assert student.get(f"/runs/{earlier}/report").status_code == 409

    sent = submit(graded, ada, RIGHT)
    right, unstarted = (start(student, code).json()["id"] for code in (RIGHT, starter))
    run_jobs()
    run = student.get(f"/api/v1/runs/{right}").json()
    assert (run["result"]["correct"], run["profile"]) == (True, None)
    assert student.get(f"/api/v1/submissions/{sent.pk}/profile").json() is None
    compared = student.get(f"/api/v1/submissions/{sent.pk}/comparison", {"before": sent.pk}).json()
    assert compared["after"]["counters"] == {"sectors_per_request": 4}
    for path in (f"{PAGE}?run={right}", f"{PAGE}?from=1"):
        assert marks(student.get(path))["costs"] == []
    for path in (f"{PAGE}?run={unstarted}", f"/runs/{unstarted}/report", f"{PAGE}?from=1"):
        text = student.get(path).text
        assert "a public case" in text
        assert not re.search("A hint about|confidential", text)


def test_runs_wait_behind_every_submission_and_ahead_of_regrades(
    graded, ada, bob, client_of, submit, finish
):
    old = finish(submit(graded, bob), 50)
    grading.regrade(bob.submissions.all())
    run = start(client_of(ada)).json()["id"]
    new = [submit(graded, student).pk for student in (ada, ada, bob)]
    queue = Job.objects.filter(queue="modelled").order_by("priority", "created_at")
    order = [job.arguments.get("submission") or job.arguments["run"] for job in queue]
    assert order == [*map(str, (new[0], new[2], new[1], run, old.pk))]


def test_a_student_has_few_runs_waiting_and_few_kept(graded, ada, bob, client_of):
    student = client_of(ada)
    assert [start(student).status_code for _ in range(3)] == [202, 202, 429]
    assert start(client_of(bob)).status_code == 202
    for _ in range(runs.MAX_KEPT):
        Run.objects.update(status="done")
        latest = start(student).json()["id"]
    assert (ada.runs.count(), bob.runs.count()) == (runs.MAX_KEPT, 1)
    assert ada.runs.filter(pk=latest).exists()
    ada.delete()
    assert Run.objects.count() == 1


@one_engine
def test_a_refused_run_says_why_and_keeps_the_code(graded, course, ada, client_of, submit):
    student = client_of(ada)

    def refused(status, reason, code=RIGHT):
        answer = student.post(PAGE, {"code": code, "send": "run"})
        assert (answer.status_code, editor(answer)) == (status, code)
        assert reason in words(answer)
        assert start(student, code).status_code == status

    refused(422, "Not run. The file is empty", " ")
    two = [SimpleUploadedFile(name, b"x") for name in ("a.py", "b.py")]
    assert student.post("/api/v1/runs", {"assignment": "graded", "file": two}).status_code == 422
    assert start(client_of(accounts.get_or_create("lms", "platform"))).status_code == 403
    Assignment.objects.update(deadline=timezone.now() - timedelta(days=1))
    refused(403, "The deadline was")
    Assignment.objects.update(deadline=None, published=False)
    refused(404, "no such page")
    Assignment.objects.update(published=True)
    (course / "double/sample_tests.py").unlink()
    refused(422, "no sample tests")
    assert 'value="run"' not in student.get(PAGE).text
    assert not Run.objects.exists()


@one_engine
def test_a_problem_runs_only_during_its_sitting(samples, final, problems, ada, client_of, wait):
    student, slug = client_of(ada), problems[1].slug
    Assignment.objects.create(slug="unseen", title="Unseen", exercise="secret")
    for name in (slug, "unseen"):
        assert start(student, assignment=name).json()["code"] == "not-open"
    sittings.start(final, ada)
    assert start(student, assignment=slug).status_code == 202
    wait(61)
    assert "Your time ended" in start(student, assignment=slug).json()["message"]


@one_engine
def test_a_fault_of_the_grader_in_a_run_is_told_only_to_instructors(
    graded, course, ada, instructor, client_of, run_jobs
):
    (course / "double/sample_tests.py").write_text("raise ValueError('a private reason')")
    publish_course()
    student = client_of(ada)
    path = f"/api/v1/runs/{start(student).json()['id']}"
    run_jobs()
    assert "through no fault of your code" in words(student.get(PAGE))
    assert "private" not in student.get(PAGE).text + student.get(path).text
    assert "a private reason" in client_of(instructor).get(path).json()["fault"]
    assert not Job.objects.exists()


@one_engine
def test_a_comparison_takes_any_file_and_no_other_students(graded, ada, bob, instructor, client_of):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("work.py", f"import more\n{RIGHT}")
        packed.writestr("more.py", "a = '<i>'\n")
    files = {
        "mine.py": RIGHT.encode(),
        "work.zip": archive.getvalue(),
        "broken.zip": b"PK\3\4\0",
        "long.py": RIGHT.encode() + b"\n" * 6000,
    }
    sent = [accept(graded, ada, *file).submission.pk for file in files.items()]
    bobs = accept(graded, bob, "mine.py", RIGHT.encode()).submission.pk
    student, teacher = client_of(ada), client_of(instructor)
    found = student.get(f"/api/v1/submissions/{sent[1]}/comparison").json()
    names = [(file["before"], file["after"]) for file in found["files"]]
    assert names == [("mine.py", "work.py"), (None, "more.py")]
    assert "a = '<i>'" in words(student.get(f"/submissions/{sent[1]}/comparison/"))
    text = words(student.get(f"/submissions/{sent[3]}/comparison/"))
    assert "Attempt 3 cannot be compared" in text
    assert "Attempt 4 cannot be compared. It has over 5,000 lines." in text
    for query in ({}, {"before": bobs}, {"before": "first"}):
        assert teacher.get(f"/submissions/{sent[0]}/comparison/", query).status_code == 404


@one_engine
def test_a_pass_leads_on(homework, ada, client_of, submit, finish):
    student, practice = client_of(ada), list(Assignment.objects.filter(practice=True)[:3])

    def page_after(assignment, score):
        finish(submit(assignment, ada), score)
        return student.get(f"/assignments/{assignment.slug}/").text

    assert "Next:" not in page_after(practice[0], 0)
    assert f'/{practice[1].slug}/">Next: {practice[1].title}' in page_after(practice[0], 100)
    Assignment.objects.filter(pk=practice[1].pk).update(published=False)
    assert f'/{practice[2].slug}/">Next:' in page_after(practice[0], 100)
    assert "Back to the course" in page_after(homework, 100)
    Assignment.objects.create(slug="two", title="Week two", exercise="relu")
    assert "Next: Week two" in page_after(homework, 100)
