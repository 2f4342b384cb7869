"""Lateness, comments, and downloads that hold more than the answer."""

import csv
import html
from datetime import timedelta
from pathlib import Path

import pytest

from tests.batch.test_running import EXERCISE, RIGHT, Listener
from warpgrade.batch.late import LatePolicy
from warpgrade.batch.running import BatchRequest, run_batch
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.gradebook.csv_file import escape_formulas
from warpgrade.gradebook.filling import Gradebook
from warpgrade.gradebook.matching import Person
from warpgrade.gradebook.worksheet import as_comment, lateness_in

CLASSES = Path(__file__).parents[1] / "cases/classes"
WORKSHEET = CLASSES / "moodle-late.csv"


def request_for(tmp_path, files, **options):
    for name, text in files.items():
        (path := tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return BatchRequest(EXERCISE, tmp_path / "class", tmp_path / "out", "virtual", **options)


@pytest.mark.parametrize(
    ("status", "seconds"),
    [
        ("Submitted for grading - 2 days 3 hours late", 51 * 3600),
        ("Submitted for grading - 1 min 5 secs late - Graded", 65),
        ("Submitted for grading - 1 day late", 86400),
        ("No submission - Assignment is overdue by: 2 days 3 hours", 0),
        ("Submitted for grading", 0),
    ],
)
def test_moodles_words_for_lateness(status, seconds):
    assert lateness_in(status) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("minutes", "left"), [(0, 25), (15, 25), (16, 15), (1440, 15), (1441, 5), (9999, 0)]
)
def test_each_day_begun_costs_a_share_of_full_marks(minutes, left):
    score, reason = LatePolicy(10, timedelta(minutes=15)).apply(25, 100, timedelta(minutes=minutes))
    assert (score, bool(reason)) == (left, left < 25)


def test_a_comment_is_text_in_moodle_and_in_a_spreadsheet():
    text = '<b>"Łukasz"</b> wrote i <= -1; =cmd()'
    comment = as_comment(text)
    assert html.unescape(comment) == f"Warpgrade: {text}"
    assert comment.isascii() and escape_formulas(comment) == comment
    assert not {*'<>"'} & {*comment}


def test_a_comment_of_the_staff_stays_and_our_own_is_replaced(tmp_path):
    head, *rows = WORKSHEET.read_text().splitlines()[:4]
    lines = head, f"{rows[0]}See me", f"{rows[1]}Warpgrade: old", rows[2].removesuffix(",")
    (book := tmp_path / "book.csv").write_text("\n".join(lines))
    people = [Person(f"70{n}", f"Student 0{n}", "moodle") for n in range(3)]
    gradebook = Gradebook(book, people, ["vector-add"])
    filled = gradebook.fill(dict.fromkeys(people, 50), 100, dict.fromkeys(people, "a, b"))
    cells = [(row[5], row[10]) for row in csv.reader(filled.data.decode().splitlines()[1:])]
    assert cells == [("10", "See me"), *[("10", "Warpgrade: a, b")] * 2]


def test_a_filled_column_with_a_similar_title_is_not_overwritten():
    book, people = CLASSES / "similar-column.csv", [Person("101", "lovelaceada", "canvas")]
    with pytest.raises(UsageError, match=r"(?s)already has scores.*--column"):
        Gradebook(book, people, ["attention"])
    named = Gradebook(book, people, ["attention"], "Lab 5: Flash attention")
    assert named.fill({people[0]: 50}, 100).replaced


def test_a_penalty_is_refused_where_nothing_says_who_was_late(tmp_path):
    request = request_for(tmp_path, {"ada.py": RIGHT}, late_policy=LatePolicy(10))
    with pytest.raises(UsageError, match="who was late"):
        run_batch(request, Listener())


@pytest.mark.slow
def test_moodles_worksheet_gets_the_penalty_and_the_comment(tmp_path):
    wrong = RIGHT.replace("i < out.size", "True")
    files = {
        f"Student 0{n}_70{n}_assignsubmission_file/mine.py": text
        for n, text in enumerate((wrong, RIGHT, RIGHT))
    }
    request = request_for(tmp_path, files, gradebook=WORKSHEET, late_policy=LatePolicy(10))
    grades = run_batch(request, Listener()).grades
    assert [(each.score, each.late) for each in grades[1:]] == [(100, ""), (70, "yes")]
    rows = list(csv.DictReader(request.filled_gradebook.read_text().splitlines()))
    assert [row["Grade"] for row in rows[1:4]] == ["20", "14", ""]
    first, *others = (row["Feedback comments"] for row in rows[:4])
    assert "out-of-bounds: " in first
    late = "Warpgrade: 100 of 100, then 30 off for 3 days late, at 10% a day."
    assert others == ["Warpgrade: 100 of 100.", late, ""]


@pytest.mark.slow
def test_on_canvas_another_exercises_newer_upload_is_left_out(tmp_path):
    other = find_exercise("transpose").reference.read_text()
    files = {"lundkai_LATE_110_5100_add.py": RIGHT, "lundkai_LATE_110_5101_transpose.py": other}
    request = request_for(tmp_path, files, late_policy=LatePolicy(10))
    (grade,) = run_batch(request, Listener()).grades
    assert (grade.score, grade.file) == (90, "add.py")
    assert "transpose.py has a solve with other parameters" in grade.note
