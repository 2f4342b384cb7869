from datetime import datetime, timedelta

import pytest
from django.contrib.auth import get_user
from django.utils import timezone

from tests.browser import chromium
from tests.service.harness.waiting import until
from tests.service.lti.course_platform import CoursePlatform
from tests.service.pages.browsing import hand_in
from warpgrade.exercise.course import open_course
from warpgrade.service.core import marking
from warpgrade.service.core.assignments import save_assignment
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.models import Job


@pytest.fixture
def student(launch, browser):
    launch("u1")
    return get_user(browser)


def given(platform):
    return [score["scoreGiven"] for score in platform.scores]


def test_the_score_that_counts_goes_back(platform, student, homework, submit, finish, run_jobs):
    run_jobs()
    assert platform.scores == [], "With no score, a post would clear the grade."
    for points in (0, 70, 40, 100):
        last = finish(submit(homework, student), points)
        run_jobs()
    assert given(platform) == [0, 70, 100]
    score = platform.scores[-1]
    assert (score["userId"], score["scoreMaximum"]) == ("u1", 100)
    assert (score["gradingProgress"], score["activityProgress"]) == ("FullyGraded", "Completed")
    submitted = datetime.fromisoformat(score["submission"]["submittedAt"])
    assert abs(submitted - last.submitted_at).total_seconds() < 0.001
    assert not Job.objects.exists()


@pytest.mark.parametrize("engine", ["sqlite"])
def test_netrc_does_not_replace_the_access_token(
    platform, student, homework, submit, finish, run_jobs, netrc
):
    finish(submit(homework, student), 70)
    run_jobs()
    assert given(platform) == [70]


def test_a_platform_that_is_down_gets_it_later(
    platform, student, homework, submit, finish, run_jobs
):
    run_jobs()
    platform.failures = [503, 401, 429, 409]
    finish(submit(homework, student), 70)
    while platform.failures:
        assert run_jobs(early=True) == 1
    finish(submit(homework, student), 90)
    assert run_jobs(early=True) == 2
    assert (given(platform), Job.objects.count()) == ([90], 0)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_refusal_waits_for_the_instructor_or_the_next_launch(
    platform, student, homework, submit, finish, run_jobs, launch
):
    run_jobs()
    platform.failures = [422]
    finish(submit(homework, student), 70)
    run_jobs()
    assert "422" in Job.objects.get(failed=True).error
    launch("u1")
    run_jobs()
    assert given(platform) == [70]


@pytest.fixture
def scored(student, homework, submit, finish, run_jobs):
    """`scored(70)` submits, has it graded, and lets the score be sent."""

    def scored(points, submission=None):
        submission = finish(submission or submit(homework, student), points)
        run_jobs()
        return submission

    return scored


@pytest.mark.parametrize("engine", ["sqlite"])
def test_canvas_gets_each_time_and_a_regrade_uses_no_attempt(platform, homework, scored):
    scored(40)
    better = scored(70)
    regrade(homework.submissions.filter(pk=better.pk))
    scored(80, better)
    assert (given(platform), platform.attempts) == ([40, 70, 80], 2)
    assert abs(platform.submitted_at - better.submitted_at) < timedelta(milliseconds=1)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_score_arrives_though_canvas_has_no_attempt_left(platform, scored):
    platform.attempt_limit = 1
    scored(40)
    scored(70)
    assert (platform.grade, platform.attempts, Job.objects.count()) == (0.7, 1, 0)


def test_a_grade_set_on_the_platform_stays_until_staff_mark_here(
    platform, student, homework, instructor, scored, run_jobs, launch, client_of
):
    scored(41)
    platform.grade = 0.95
    scored(70)
    launch("u1")
    run_jobs()
    assert (platform.grade, Job.objects.count()) == (0.95, 0)
    page = client_of(instructor).get(f"/teaching/assignments/homework/students/{student.pk}/")
    assert "Courses has 6.65 of 7, which was set there" in page.text

    marking.set_mark(homework, student, instructor, "adjust", 5, "Neat")
    run_jobs()
    assert (platform.grade, platform.scores[-1]["comment"]) == (0.75, "Adjusted by +5: Neat")
    scored(90)
    assert platform.grade == 0.95


@pytest.mark.parametrize("engine", ["sqlite"])
@pytest.mark.parametrize(("there", "after"), [(0.5, 0.5), (0, 0.7)], ids=["by hand", "missing"])
def test_a_grade_from_before_the_first_score(platform, scored, there, after):
    platform.grade = there
    scored(70)
    assert platform.grade == after


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_platform_that_hides_its_grades_still_gets_every_score(platform, launch, scored):
    platform.shares_results = False
    launch("u1")
    scored(40)
    scored(70)
    assert (platform.grade, Job.objects.count()) == (0.7, 0)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_penalties_and_overrides_reach_it(
    platform, student, homework, instructor, scored, run_jobs
):
    marking.set_mark(homework, student, instructor, "override", 30, "On paper")
    run_jobs()
    assert (platform.grade, platform.attempts) == (0.3, 0)
    marking.remove_mark(homework, student, instructor, "Wrong student")
    run_jobs()
    assert platform.grade is None

    homework.deadline, homework.late_penalty = timezone.now() - timedelta(hours=1), 10
    save_assignment(homework)
    scored(70)
    assert platform.grade == 0.6
    homework.late_penalty = 20
    save_assignment(homework)
    run_jobs()
    assert (platform.grade, platform.attempts) == (0.5, 1)


@pytest.mark.slow
def test_from_linking_in_a_frame_to_the_grade(double, served, deployment):
    """`localhost` is another site than the service's 127.0.0.1, so the frame has no cookies."""
    with CoursePlatform(deployment.url, "localhost") as platform, chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{platform.url}/course?user=t1&role=Instructor&purpose=link")
        frame = page.frame_locator("iframe")
        frame.get_by_label("Assignment").select_option(double.slug)
        frame.get_by_role("button", name="Add it").click()
        frame.get_by_text("Linked").wait_for()

        page.goto(f"{platform.url}/course?user=u1")
        with page.expect_popup() as opened:
            frame.get_by_role("link", name="new window").click()
        opened.value.get_by_role("button", name="Sign in").click()
        opened.value.get_by_role("heading", name=double.title).wait_for()

        reference = open_course().exercise(double.exercise).reference.read_text()
        hand_in(opened.value, reference, 100)
        (score,) = until(lambda: platform.scores, "the grade")
    assert score["userId"] == "u1"
    assert (
        score["scoreGiven"]
        == score["scoreMaximum"]
        == platform.links[0]["lineItem"]["scoreMaximum"]
    )
