"""The grading job with the real judge: faults, holds, and what a student is shown."""

import dataclasses
import json

import pytest
from django.utils import timezone

from tests.service.harness.course import RIGHT, RIGHT_IN_TRITON, TESTS, WRONG
from tests.service.harness.waiting import until
from warpgrade.client import packed
from warpgrade.judge.grading import grade
from warpgrade.service.core import disclosure, grading
from warpgrade.service.core.accepting import accept
from warpgrade.service.core.assignments import publish_course, save_assignment
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.jobs import MAX_STARTS, RetryableError, WorkerMismatchError
from warpgrade.service.core.models import Assignment, Job, Submission

on_sqlite = pytest.mark.parametrize("engine", ["sqlite"])


def current(submission):
    return Submission.objects.get(pk=submission.pk)


def shown_to(viewer, submission):
    submission = current(submission)
    result = disclosure.result_for(viewer, submission)
    return json.dumps(result) + str(disclosure.report_for(viewer, submission))


def test_a_second_result_for_a_round_is_dropped(double, ada, submit, cheap_course):
    submission = submit(double, ada, RIGHT)
    result = grade("double", cheap_course / "double/solutions/reference.py", device="virtual")
    on_a_card = dataclasses.replace(result, device=dataclasses.replace(result.device, kind="cuda"))
    with pytest.raises(RetryableError, match="modelled assignment"):
        grading.record_score(submission, on_a_card, "", "one", 1)
    assert grading.record_score(submission, result, "", "one", 1)
    assert not grading.record_score(submission, result, "", "two", 1)
    regrade(Submission.objects.all())
    assert not grading.record_score(submission, result, "", "late", 1)
    assert [verdict.worker for verdict in submission.verdicts.all()] == ["one"]


def test_a_student_sees_no_seed_nor_what_is_withheld(double, ada, instructor, submit, run_jobs):
    submission = submit(double, ada, WRONG + "    print(x.copy_to_host(), 'ech' + 'oed\\0')\n")
    run_jobs()
    seed = str(submission.seed)
    assert seed in shown_to(instructor, submission)
    assert seed not in shown_to(ada, submission)
    assert all(word in shown_to(ada, submission) for word in ("confidential", "echoed"))

    double.feedback = "minimal"
    save_assignment(double)
    assert shown_to(ada, submission) == "nullNone"
    run_jobs()
    assert "Hidden test 1" in shown_to(ada, submission)
    assert not any(word in shown_to(ada, submission) for word in (seed, "confidential", "echoed"))


@on_sqlite
def test_practice_shows_its_seed(cheap_course, ada, submit, run_jobs):
    submission = submit(Assignment.objects.get(slug="double"), ada, RIGHT)
    run_jobs()
    assert disclosure.result_for(ada, current(submission))["seed"] == submission.seed


def test_a_fault_retries_then_waits_for_the_instructor(
    double, ada, instructor, submit, run_jobs, cheap_course
):
    tests = cheap_course / "double/hidden_tests.py"
    tests.write_text("import a_confidential_module\n")
    publish_course()
    submission = submit(double, ada, RIGHT)
    run_jobs()
    assert current(submission).status == "queued"
    assert Job.objects.get().due_at > Job.objects.get().created_at
    assert [run_jobs(early=True) for _ in range(4)] == [1, 1, 1, 0]
    held = current(submission)
    assert (held.status, held.score) == ("held", None)
    assert "a_confidential_module" in disclosure.fault_for(instructor, held)
    assert disclosure.fault_for(ada, held) == ""

    tests.write_text(TESTS)
    publish_course()
    regrade(Submission.objects.filter(status="held"))
    run_jobs()
    assert (current(submission).score, current(submission).fault) == (100, "")


@on_sqlite
def test_a_judge_that_hangs_is_a_fault(double, ada, submit, run_jobs, cheap_course, limits):
    (cheap_course / "double/hidden_tests.py").write_text(
        TESTS + "    __import__('time').sleep(999)"
    )
    publish_course()
    limits(grading_seconds=3)
    submission = submit(double, ada, RIGHT)
    run_jobs()
    assert "had not ended" in Job.objects.get().error
    assert current(submission).score is None


@on_sqlite
def test_a_job_that_keeps_killing_workers_is_held(double, ada, submit, run_jobs):
    submission = submit(double, ada, RIGHT)
    Job.objects.update(starts=MAX_STARTS)
    run_jobs()
    assert (current(submission).status, Job.objects.count()) == ("held", 0)


@on_sqlite
@pytest.mark.slow
def test_cpp_is_held_until_its_toolchain_is_installed(
    double, ada, submit, run_jobs, cuda_toolchain, tmp_path, monkeypatch
):
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path))
    source = """
        __global__ void twice(const float* x, float* out) { out[threadIdx.x] = 2 * x[threadIdx.x]; }
        void solve(const float* x, float* out, int n) { twice<<<1, n>>>(x, out); }
    """
    submission = submit(double, ada, source)
    while run_jobs(early=True):
        pass
    held = current(submission)
    assert (held.status, held.score, "warpgrade install cuda" in held.fault) == ("held", None, True)
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(cuda_toolchain.root.parent))
    regrade(Submission.objects.all())
    run_jobs()
    assert current(submission).score == 100


@on_sqlite
@pytest.mark.parametrize("what", ["exercise", "grader"])
def test_a_worker_that_differs_leaves_the_job_at_no_cost(
    what, double, ada, submit, run_jobs, cheap_course, monkeypatch
):
    submission = submit(double, ada, RIGHT)
    if what == "exercise":
        (cheap_course / "double/hidden_tests.py").write_text(TESTS + "# edited\n")
    else:
        monkeypatch.setattr(grading, "__version__", "0.0.1")
    with pytest.raises(WorkerMismatchError) as mismatch:
        run_jobs()
    job = Job.objects.get(due_at__lte=timezone.now())
    assert (job.faults, job.handed_over, current(submission).status) == (0, False, "queued")
    assert not mismatch.value.is_resolved()
    publish_course()
    assert mismatch.value.is_resolved() == (what == "exercise")


@on_sqlite
def test_an_unseen_exercise_is_not_set_or_listed(cheap_course, ada, client_of):
    exam = "assessments: [{id: exam, title: Exam, exercises: [double], pass_mark: 50}]"
    (cheap_course / "course.yaml").write_text(f"format: 1\n{exam}\n")
    publish_course()
    assert not Assignment.objects.get(slug="double").published
    assert client_of(ada).get("/api/v1/exercises").json() == []
    assert client_of(ada).get("/api/v1/exercises/double").status_code == 404


@pytest.mark.slow
@on_sqlite
def test_cpp_is_sent_with_its_header_and_leaks_nothing(
    double, ada, run_jobs, tmp_path, cuda_toolchain
):
    (tmp_path / "twice.cuh").write_text(
        "__global__ void twice(const float* x, float* out) {\n"
        '    printf("ech%s", "oed");\n'
        "    out[threadIdx.x] = 2 * x[threadIdx.x];\n"
        "}\n"
    )
    (tmp_path / "mine.cu").write_text(
        '#include "twice.cuh"\n'
        "void solve(const float* x, float* out, int n) {\n"
        '    twice<<<1, n>>>(x, out);\n    printf("ech%s", "oed");\n}'
    )
    double.feedback = "minimal"
    save_assignment(double)
    submission = accept(double, ada, *packed(tmp_path / "mine.cu")).submission
    run_jobs()
    result = disclosure.result_for(ada, current(submission))
    assert (result["language"], result["score"]) == ("cuda", 100)
    assert '<span class="keyword">__global__</span>' in shown_to(ada, submission)
    assert not any(word in shown_to(ada, submission) for word in ("confidential", "echoed"))


@pytest.mark.slow
@on_sqlite
def test_a_worker_grades_triton_and_leaks_nothing(
    triton_environment, double, deployment, ada, submit
):
    double.feedback = "minimal"
    save_assignment(double)
    submission = submit(double, ada, RIGHT_IN_TRITON + "    print(x, 'ech' + 'oed')\n")
    deployment.serve("--workers", 1)
    until(lambda: current(submission).status == "graded", "the grading")
    result = disclosure.result_for(ada, current(submission))
    assert (result["language"], result["score"]) == ("triton", 100)
    assert not any(word in shown_to(ada, submission) for word in ("confidential", "echoed"))


@on_sqlite
def test_cpp_waits_for_its_toolchain(double, ada, run_jobs, tmp_path, monkeypatch):
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "none"))
    submission = accept(double, ada, "mine.cu", b"void solve() { }").submission
    for _ in range(len(grading.RETRY_SECONDS) + 1):
        run_jobs(early=True)
    held = current(submission)
    assert (held.status, held.score) == ("held", None)
    assert "warpgrade install cuda" in held.fault
