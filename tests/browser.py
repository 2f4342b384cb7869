"""The system's Chromium, headless."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

from tests.machine import lacking


@contextlib.contextmanager
def chromium():
    """Playwright runs an event loop in this thread until the end, so keep the scope short."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        lacking("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
