"""From the link that the first start prints to a certificate, in Chromium, on a real server."""

import re

import pytest

from tests.service.harness.course import RIGHT, WRONG
from tests.service.pages.browsing import PHONE, fits, follow, hand_in, press, shows

pytestmark = pytest.mark.slow


def test_from_sign_in_through_a_report_to_a_certificate(course, served, visit, tmp_path):
    teacher = visit(served.link)
    press(teacher, "Sign in")
    follow(teacher, "Teaching")
    follow(teacher, "The final")
    press(teacher, "Open it")
    follow(teacher, "Roster")
    teacher.get_by_label("One to a line").fill("ada, Ada King")
    press(teacher, "Check the list")
    press(teacher, "Save the roster")
    follow(teacher, "Ada King")
    press(teacher, "Make a sign-in link")

    student = visit(teacher.locator("#link").inner_text())
    press(student, "Sign in")
    follow(student, "Next: Double a vector")
    hand_in(student, WRONG, 0)
    shows(student.locator("#verdict"), "wrong answer")
    follow(student, "Warpgrade")
    follow(student, "The final")
    press(student, "Start the assessment")
    shows(student, re.compile(r"0:5\d:\d\d left"))
    follow(student, "1. Double")
    hand_in(student, RIGHT, 100)
    shows(student, "Next: Double a vector")
    follow(student, "The final")

    # The last problem is an upload, from a phone that runs no script.
    session = student.context.storage_state()
    phone = visit(student.url, storage_state=session, viewport=PHONE, java_script_enabled=False)
    follow(phone, "2. Double")
    shows(phone, "An unseen riddle.")
    phone.get_by_text("Upload a file instead").click()
    (tmp_path / "work.py").write_text(RIGHT)
    phone.get_by_label("A .py or .cu file").set_input_files(tmp_path / "work.py")
    assert fits(phone)
    press(phone, "Send the file")
    follow(phone, "Your certificate")
    shows(phone, "Speed was modelled")
    assert fits(phone)

    stranger = visit(phone.url)
    assert len(re.findall(rb"/Type /Page\b", stranger.pdf(prefer_css_page_size=True))) == 1
    with stranger.expect_download() as download:
        follow(stranger, "Download")
    follow(stranger, "Verify a credential")
    stranger.get_by_label("Or choose its file").set_input_files(download.value.path())
    press(stranger, "Verify")
    shows(stranger, "Verified")
    shows(stranger, "Ada King")
