"""Makes the README's picture of the workspace: `python -m tests.service.pages.screenshot`."""

import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from tests.browser import chromium
from tests.service.harness.benchmarking import connect_to_database
from tests.service.harness.processes import Deployment
from tests.service.pages.browsing import hand_in, press

ROOT = Path(__file__).parents[3]
SCREEN = {"width": 1500, "height": 880}


def main():
    solution = (ROOT / "solutions/transpose/slow_bank_conflicts.py").read_text()
    code = solution.split('"""')[2].lstrip()  # Its docstring gives the verdict away.
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        connect_to_database(deployment.serve("--sandbox", "local"))
        from warpgrade.service.core import accounts

        link = urlsplit(accounts.sign_in_link(accounts.get_or_create("student")))
        take_picture(f"{deployment.url}{link.path}?next=/assignments/transpose/", code)


def take_picture(address, code):
    with chromium() as browser:
        page = browser.new_page(viewport=SCREEN)
        page.goto(address)
        press(page, "Sign in")
        hand_in(page, code, r"\d+")
        page.locator(".mark.advice").first.wait_for()
        page.screenshot(path=ROOT / "docs/images/workspace.png")


if __name__ == "__main__":
    main()
