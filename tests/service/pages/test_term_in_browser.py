"""A piece of coursework from the editor to the gradebook, in Chromium, on a real server."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.service.harness.course import OUT_OF_BOUNDS, RIGHT
from tests.service.harness.waiting import until
from tests.service.pages.browsing import PHONE, fits, follow, hand_in, press, shows, type_code
from warpgrade.service.core.models import Submission

pytestmark = pytest.mark.slow
ZONE = "Asia/Tokyo"
ROSTER = "username,name,role,section\nada,Ada King,student,A\nkim,Kim Lee,TA,A"


def signed_in(teacher, visit, name, **options):
    follow(teacher, "Roster")
    follow(teacher, name)
    press(teacher, "Make a sign-in link")
    page = visit(teacher.locator("#link").inner_text(), **options)
    press(page, "Sign in")
    return page


def test_from_a_run_through_late_work_and_marking_to_the_gradebook(samples, served, visit):
    teacher = visit(served.link, timezone_id=ZONE)
    press(teacher, "Sign in")
    teacher.goto(f"{served.url}/teaching/new-assignment/")
    expect(teacher.get_by_label("Time zone")).to_have_value(ZONE)
    follow(teacher, "Roster")
    teacher.get_by_label("One to a line").fill(ROSTER)
    press(teacher, "Check the list")
    shows(teacher, "2 to add")
    press(teacher, "Save the roster")
    follow(teacher, "Teaching")
    follow(teacher, "Set an assignment")
    # Read as UTC, this would still be to come.
    due = datetime.now(ZoneInfo(ZONE)) - timedelta(hours=2)
    terms = {"Title": "Week one", "Short name": "week-1", "Deadline": f"{due:%Y-%m-%dT%H:%M}"}
    for label, value in (terms | {"Penalty for each day": "10"}).items():
        teacher.get_by_label(label).fill(value)
    press(teacher, "Set it")

    student = signed_in(teacher, visit, "Ada King")
    follow(student, "Week one")
    shows(student, "Work sent now is 1 day late")
    type_code(student, OUT_OF_BOUNDS)
    press(student, "Run")
    shows(student.locator("#status"), "Not correct yet")
    hand_in(student, RIGHT, 90)
    shows(student, "10 off for 1 day late")
    follow(student, "Attempt 1")
    student.get_by_text("Ask for a regrade").click()
    student.get_by_label("What should be looked at").fill("The network was down.")
    press(student, "Send the request")

    assistant = signed_in(teacher, visit, "Kim Lee", viewport=PHONE)
    follow(assistant, "Teaching")
    follow(assistant, "Regrade requests: 1")
    follow(assistant, "Ada King: Week one")
    follow(assistant, "Comment on line 6")
    assistant.get_by_label("Your comment on line 6").fill("Load x once.")
    assistant.locator("#on-line").get_by_role("button").click()
    assistant.get_by_label("Points").fill("97")
    assistant.get_by_label("Reason").fill("The outage was ours.")
    press(assistant, "Override with them")
    assistant.get_by_label("Your answer").fill("Agreed.")
    press(assistant, "Send the answer")
    press(assistant, "Grade again")
    until(Submission.objects.filter(round=2, status="graded").exists, "the regrade")
    assistant.reload()
    shows(assistant.locator("#log"), "Attempt 1 had 100, and now has 100.")
    assert fits(assistant)

    student.reload()
    for said in ("Load x once.", "The outage was ours.", "Agreed.", "97 / 100"):
        shows(student, said)
    follow(teacher, "Teaching")
    follow(teacher, "Gradebook")
    expect(teacher.get_by_role("row").last).to_have_text(re.compile(r"97\s+late, overridden"))
    with teacher.expect_download() as download:
        follow(teacher, "Download it")
    assert "ada,Ada King,,97" in download.value.path().read_text()


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_route_can_be_tried_on_the_apis_page(deployment, visit):
    deployment.serve("--workers", 0)
    page = visit(f"{deployment.url}/api/")
    page.get_by_role("button", name="Authorize").first.click()
    page.get_by_role("textbox").first.fill(deployment.token)
    page.get_by_role("button", name="Apply credentials").first.click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("Get Limits").click()
    press(page, "Try it out")
    press(page, "Execute")
    shows(page.locator(".live-responses-table"), "4194304")
