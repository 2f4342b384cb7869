"""The workspace in Chromium, on a real server."""

import re

import pytest
from playwright.sync_api import expect

from tests.service.harness.course import OUT_OF_BOUNDS, RIGHT
from tests.service.harness.waiting import until
from tests.service.pages.browsing import (
    PHONE,
    code_in,
    fits,
    follow,
    hand_in,
    press,
    shows,
    type_code,
)
from warpgrade.service.core import accounts
from warpgrade.service.core.models import Assignment

pytestmark = pytest.mark.slow
one_engine = pytest.mark.parametrize("engine", ["sqlite"])
PAGE = "/assignments/double/"


@pytest.fixture
def enter(samples, ada, deployment, visit):
    def enter(*options):
        deployment.serve(*options)
        page = visit(f"{accounts.sign_in_link(ada)}?next={PAGE}")
        press(page, "Sign in")
        shows(page, "Esc leaves the editor")
        return page

    return enter


@pytest.fixture
def idle(enter):
    """The workspace, on a server with no worker."""
    return enter("--workers", 0)


def test_from_a_run_through_two_attempts_to_their_comparison(course, enter, ada):
    (course / "double/README.md").write_text("Find $2x_i$.\n\n```\nwarpgrade watch\n```\n")
    page = enter("--sandbox", "local")
    expect(page.locator(".lesson math:visible")).to_be_visible()
    assert "warpgrade" not in page.locator(".lesson").inner_text()

    type_code(page, OUT_OF_BOUNDS)
    page.keyboard.press("Control+Enter")
    shows(page.locator("#status"), "Not correct yet")
    flagged = page.locator(".ace_gutter-cell.ace_error")
    expect(flagged).to_have_text("6")
    expect(page.locator(".ace_keyword").first).to_have_text("from")
    assert not ada.submissions.exists()
    assert len(page.frames) == 1
    for pane in (".lesson", "#editor", "#status"):
        expect(page.locator(pane)).to_be_in_viewport()

    # A mark follows its line, and goes when the line is edited.
    page.keyboard.press("Control+Home")
    page.keyboard.press("Enter")
    expect(flagged).to_have_text("7")
    page.get_by_role("button", name="line 6").first.click()
    page.keyboard.type("#")
    assert code_in(page).splitlines()[6].lstrip().startswith("#out[")
    expect(flagged).to_have_count(0)

    hand_in(page, OUT_OF_BOUNDS, 0)
    hand_in(page, RIGHT, 100)
    cost = page.locator(".ace_gutter-cell", has_text=re.compile(r"\d+% +6$"))
    expect(cost).to_be_visible()
    shows(page.locator("#verdict"), "Back to the course")
    page.reload()
    expect(cost).to_be_visible()
    page.set_viewport_size(PHONE)
    assert fits(page)
    follow(page, "Compare with attempt 1")
    expect(page.locator("del")).to_have_text("double[1, 33](x, out)")
    shows(page, "Modelled time")
    assert fits(page)


@one_engine
def test_it_works_by_keyboard_and_traps_none(idle, ada):
    page = idle
    # Lines indent themselves only once the language's mode has loaded, which colours them too.
    page.locator(".ace_keyword").first.wait_for()
    page.get_by_role("button", name="Load the starter").focus()
    for key in ("Tab", "Tab", "Enter", "Control+A"):
        page.keyboard.press(key)
    page.keyboard.type("if a:\nb\n")
    for key in ("Shift+Tab", "c", "Escape", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_focused()
    for key in ("Shift+Tab", "Enter", "Control+F"):
        page.keyboard.press(key)
    # Enter in the search field, which is inside the form, sends nothing.
    page.get_by_placeholder("Search for").press_sequentially("b\n")
    expect(page.locator("#work [aria-disabled]")).to_have_count(0)
    assert not ada.submissions.exists()
    page.keyboard.press("Control+Shift+Enter")
    shows(page, "It has been accepted")
    expect(page.get_by_role("status")).to_contain_text("Attempt 1")
    page.keyboard.press("Escape")
    expect(page.get_by_role("textbox", name="Your code")).to_be_focused()
    # Sent again before its verdict, the same code is the same attempt.
    with page.expect_response(lambda answer: "from=" in answer.url):
        page.keyboard.press("Control+Shift+Enter")
    assert bytes(ada.submissions.get().source.content) == b"if a:\n    b\nc"
    assert not ada.runs.exists()


@one_engine
def test_the_keys_on_a_button_do_not_press_it(idle, ada):
    type_code(idle, RIGHT)
    idle.get_by_role("button", name="Submit", exact=True).press("Control+Enter")
    shows(idle.locator("#status"), "Waiting")
    idle.get_by_role("button", name="Load the starter").press("Meta+Shift+Enter")
    shows(idle, "It has been accepted")
    assert code_in(idle) == RIGHT
    assert ada.runs.count() == ada.submissions.count() == 1


def restore(page):
    """Restore the draft that was last set aside."""
    page.locator("#earlier").evaluate("details => details.open = true")
    page.get_by_role("button", name="Restore").first.click()
    return code_in(page)


@one_engine
def test_the_lesson_follows_the_language(course, enter):
    (course / "double/README.md").write_text("<!-- numba -->\nSnakes.\n<!-- cuda -->\nBraces.\n")
    page = enter("--workers", 0)
    for language, lesson in {"CUDA C++": "Braces.", "Numba": "Snakes."}.items():
        page.get_by_label("Language").select_option(language)
        expect(page.locator(".lesson [data-language]:visible")).to_have_text(lesson)


@one_engine
def test_a_draft_is_never_lost(idle, deployment, ada, submit):
    page, language = idle, idle.get_by_label("Language")
    type_code(page, "in_python = 1")
    language.select_option("CUDA C++")
    assert "__global__" in code_in(page)
    type_code(page, "int in_cpp;")
    page.reload()
    assert code_in(page) == "int in_cpp;"
    expect(page.locator(".ace_storage")).to_have_text("int")
    language.select_option("Numba")
    assert code_in(page) == "in_python = 1"

    press(page, "Load the starter")
    assert "TODO" in code_in(page)
    page.reload()
    assert restore(page) == "in_python = 1"

    submit(Assignment.objects.get(slug="double"), ada, "from_a_terminal = 1")
    page.reload()
    assert code_in(page) == "from_a_terminal = 1"
    type_code(page, "before_looking_back = 1")
    follow(page, "Open attempt 1 here")
    shows(page, "From your attempt 1")
    assert restore(page) == "before_looking_back = 1"

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    type_code(other_tab, "in_another_tab = 1")
    # Each tab has a copy of the storage, which the browser updates a little later.
    until(lambda: "in_another_tab" in page.evaluate("JSON.stringify(localStorage)"), "the draft")
    other_tab.close()
    type_code(page, "in_this_tab = 1")
    assert restore(page) == "in_another_tab = 1"

    Assignment.objects.update(attempt_limit=1)
    press(page, "Submit")
    shows(page, "Not submitted. No attempts are left")
    page.context.clear_cookies(name="sessionid")
    press(page, "Run")
    shows(page, "You have been signed out")
    deployment.server.stop()
    press(page, "Run")
    shows(page, "The server cannot be reached")
    assert code_in(page) == "in_another_tab = 1"


@one_engine
def test_a_released_draft_opens_and_blocked_storage_is_said(idle, ada):
    draft = '{"format": 1, "code": "kept = 1", "attempts": "0"}'
    idle.evaluate(f"localStorage.setItem('warpgrade/draft/{ada.pk}/double', '{draft}')")
    idle.reload()
    assert code_in(idle) == "kept = 1"
    idle.add_init_script(
        "Object.defineProperty(window, 'localStorage', {get() { throw Error('blocked') }})"
    )
    idle.reload()
    type_code(idle, RIGHT)
    shows(idle, "This browser is not saving your draft")
    press(idle, "Run")
    shows(idle.locator("#status"), "Waiting")
