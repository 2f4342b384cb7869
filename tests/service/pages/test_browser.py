"""From the link that the first start prints to a certificate, in Chromium, on a real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import chromium
from tests.service.harness.course import RIGHT, WRONG
from tests.service.harness.waiting import TIMEOUT_SECONDS
from warpgrade.service.core import accounts

pytestmark = pytest.mark.slow
PATIENCE = TIMEOUT_SECONDS * 1000
PHONE = {"width": 360, "height": 740}


@pytest.fixture
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def visit(browser):
    """Opens a browser of its own. No page may leave the server, or break its own policy."""
    complaints = []

    def visit(link, **options):
        page = browser.new_context(**options).new_page()
        page.set_default_timeout(PATIENCE)
        origin = re.match(r"http://[^/]+", link)[0]
        page.on("pageerror", lambda error: complaints.append(error))
        page.on(
            "console", lambda said: "Content Security" in said.text and complaints.append(said.text)
        )
        page.on(
            "request",
            lambda sent: sent.url.startswith((origin, "data:")) or complaints.append(sent),
        )
        page.goto(link)
        return page

    yield visit
    assert not complaints


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def shows(where, text):
    expect(where.get_by_text(text).first).to_be_visible(timeout=PATIENCE)


def hand_in(page, code, score):
    page.get_by_label("Your code").fill(code)
    press(page, "Submit")
    shows(page.locator("#status"), re.compile(f"^{score} / 100"))


def fits(page):
    return page.locator("main").bounding_box()["width"] >= page.evaluate(
        "document.body.scrollWidth"
    )


def test_from_sign_in_through_a_report_to_a_certificate(course, served, visit, tmp_path):
    teacher = visit(served.link)
    press(teacher, "Sign in")
    follow(teacher, "Teaching")
    follow(teacher, "The final")
    press(teacher, "Open it")
    follow(teacher, "Roster")
    teacher.get_by_label("One to a line").fill("ada, Ada King")
    press(teacher, "Add them")
    follow(teacher, "Ada King")
    press(teacher, "Make a sign-in link")

    student = visit(teacher.locator("#link").inner_text())
    press(student, "Sign in")
    follow(student, "Next: Double a vector")
    hand_in(student, WRONG, 0)
    shows(student.frame_locator("iframe"), "x[cuda.threadIdx.x]")
    follow(student, "Warpgrade")
    follow(student, "The final")
    press(student, "Start the assessment")
    shows(student, re.compile(r"0:5\d:\d\d left"))
    follow(student, "1. Double")
    hand_in(student, RIGHT, 100)
    follow(student, "Back to the assessment")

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


@pytest.mark.parametrize("engine", ["sqlite"])
def test_the_editor_indents_keeps_a_draft_and_traps_no_keyboard(course, ada, deployment, visit):
    deployment.serve("--workers", 0)
    page = visit(f"{accounts.sign_in_link(ada)}?next=/assignments/double/")
    press(page, "Sign in")
    shows(page, "Tab indents")
    code = page.get_by_label("Your code")
    code.fill("")
    code.press_sequentially("if a:\nb\n")
    for key in ("Shift+Tab", "c", "Tab", "Escape", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Submit")).to_be_focused()
    page.reload()
    expect(code).to_have_value("if a:\n    b\nc    ")
    code.press("Control+Enter")
    shows(page, "It has been accepted")
    assert bytes(ada.submissions.get().source.content) == b"if a:\n    b\nc    "
