"""Using the pages in Chromium, as a person does. The `visit` fixture opens one."""

import re

from playwright.sync_api import expect

from tests.service.harness.waiting import TIMEOUT_SECONDS

PATIENCE = TIMEOUT_SECONDS * 1000
PHONE = {"width": 360, "height": 740}
expect.set_options(timeout=PATIENCE)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name).first.click()


def shows(where, text):
    expect(where.get_by_text(text).filter(visible=True).first).to_be_visible()


def type_code(page, code):
    """Replace the editor's text as a paste does, with no automatic indentation."""
    page.locator("#editor").click()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(code)


def code_in(page):
    page.locator("#editor .ace_line").first.wait_for()
    return page.evaluate("ace.edit('editor').getValue()")


def hand_in(page, code, score):
    type_code(page, code)
    press(page, "Submit")
    shows(page.locator("#status"), re.compile(f"^{score} / 100"))


def fits(page):
    return page.locator("main").bounding_box()["width"] >= page.evaluate(
        "document.body.scrollWidth"
    )
