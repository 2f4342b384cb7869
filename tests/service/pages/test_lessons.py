"""Formulas and terminal commands in a lesson."""

import shutil

import pytest

from tests.authoring.test_examples import EXAMPLES
from tests.service.harness.course import write_course
from warpgrade.exercise.catalogue import bundled_exercises, open_exercise
from warpgrade.service.pages.rendering import lesson_of


@pytest.fixture
def render(tmp_path):
    exercise = open_exercise(write_course(tmp_path) / "double")

    def render(markdown):
        exercise.lesson.write_text(markdown)
        return lesson_of(exercise).html

    return render


def test_formulas_become_mathml(render):
    assert "<msup><mi>e</mi><mi>x</mi></msup><mo>&lt;</mo>" in render("So $e^x < 1$.")
    for block in ("$$\n\\sum_i x_i\n$$", "```math\n\\sum_i x_i\n```"):
        assert 'display="block"' in render(block)
        assert "<mo>∑</mo>" in render(block)


@pytest.mark.parametrize("text", ["From $5 to $10.", "`$a$`", "\\$a\\$", "```\n$a$\n```"])
def test_other_dollars_stay(render, text):
    assert render(text).count("$") == 2


def test_a_formula_holds_no_markup_and_a_broken_one_is_shown_as_typed(render):
    page = render(r"$\text{<img src=a>} \href{javascript:b}{c} \style{color:red}{d}$")
    assert "<math" in page
    assert not any(each in page for each in ("<img", "javascript", "style="))
    assert "<code>a &lt; b^</code>" in render("$a < b^$")


def test_only_blocks_of_nothing_but_commands_are_hidden(render):
    assert render("```sh\n$ warpgrade start a\nuv run warpgrade watch\n```") == ""
    assert "warpgrade run" in render("```\nwarpgrade run a.py\nrace  a.py:3\n```")


def test_no_bundled_lesson_sends_a_browser_to_the_terminal():
    for exercise in bundled_exercises():
        page = lesson_of(exercise).html
        assert not any(each in page for each in ("warpgrade start", "warpgrade grade", "mine.py"))
        assert "he code in the editor" in page


def test_a_link_reaches_the_harness_and_no_other_file(tmp_path):
    folder = shutil.copytree(EXAMPLES["blur-lab"], tmp_path / "lab")
    (folder / "solutions/answer.svg").write_text("<svg/>")
    (folder / "README.md").write_text(
        "[a](lab.h) [b](hidden_tests.py) [c](solutions/reference.cu) ![d](solutions/answer.svg)"
    )
    lesson = lesson_of(open_exercise(folder))
    assert (list(lesson.figures), lesson.html.count("figures/")) == (["lab.h"], 1)
