from datetime import datetime

import pytest
from django.contrib.auth import get_user

from tests.browser import chromium
from tests.service.harness.waiting import until
from tests.service.lti.course_platform import CoursePlatform
from warpgrade.exercise.course import open_course
from warpgrade.service.core.models import Job, User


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


@pytest.mark.slow
def test_from_linking_in_a_frame_to_the_grade(double, served, deployment, submit):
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
        submit(double, User.objects.get(name="<b>u1</b>"), reference)
        (score,) = until(lambda: platform.scores, "the grade")
    assert score["userId"] == "u1"
    assert (
        score["scoreGiven"]
        == score["scoreMaximum"]
        == platform.links[0]["lineItem"]["scoreMaximum"]
    )
