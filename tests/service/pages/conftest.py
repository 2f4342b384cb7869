"""A course of one lesson and one unseen problem, with an assessment of both."""

import re
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from tests.browser import chromium
from tests.service.harness.course import RIGHT, add_samples_and_speed, write_course
from tests.service.pages.browsing import PATIENCE
from warpgrade.service.assessments import exams, sittings
from warpgrade.service.assessments.models import Certificate
from warpgrade.service.core.assignments import publish_course
from warpgrade.service.core.models import Assignment
from warpgrade.service.keys.models import SigningKey

COURSE = """\
format: 1
title: Small kernels
tracks:
  - {id: first, title: First steps, exercises: [double]}
assessments:
  - {id: final, title: The final, exercises: [double, secret], pass_mark: 80, minutes: 60}
  - {id: open-book, title: Open book, exercises: [secret], pass_mark: 100}
"""
STARTER = RIGHT.replace("x[cuda.threadIdx.x] + x[cuda.threadIdx.x]", "0  # TODO")


@pytest.fixture
def course(database, tmp_path, monkeypatch):
    folder = write_course(tmp_path / "course")
    shutil.copytree(folder / "double", folder / "secret")
    files = {
        "course.yaml": COURSE,
        "double/README.md": "# Double\n\nWrite **twice** `x` into `out`.\n",
        "double/starter.py": STARTER,
        "secret/README.md": "# Secret\n\nAn unseen riddle. ![A plan](plan.svg)\n",
        "secret/plan.svg": '<svg xmlns="http://www.w3.org/2000/svg"/>',
        "secret/starter.py": f"# An unseen riddle's starter\n{STARTER}",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    monkeypatch.setenv("WARPGRADE_COURSE", str(folder))
    publish_course()
    return folder


@pytest.fixture
def samples(course):
    """Gives both exercises sample tests, a budget, points for speed and a hint."""
    for name in ("double", "secret"):
        add_samples_and_speed(course / name)
    publish_course()


@pytest.fixture
def final(course):
    return exams.open_exam("final", "modelled")


@pytest.fixture
def problems(final):
    """The assignments of the lesson and of the unseen exercise, in that order."""
    return list(Assignment.objects.filter(problem__exam=final))


@pytest.fixture
def wait(monkeypatch):
    """`wait(minutes)` moves the server's clock on."""

    def wait(minutes):
        before = timezone.now
        monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(minutes=minutes))

    return wait


@pytest.fixture(scope="session")
def _keys():
    """An RSA key takes most of a second to make."""
    return []


@pytest.fixture
def certificate(final, problems, ada, submit, finish, _keys):
    if _keys:
        _keys[0].save()
    else:
        _keys.append(SigningKey.of("credentials"))
    ada.name, ada.email = "Ada <b>King</b>", "ada@example.test"
    ada.save()
    sittings.start(final, ada)
    for problem in problems:
        finish(submit(problem, ada), 100)
    return Certificate.objects.get()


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
