import dataclasses

from warpgrade.findings import Finding
from warpgrade.report.console import show
from warpgrade.report.findings import render_finding
from warpgrade.report.terminal import render_result
from warpgrade.result import (
    BudgetResult,
    Device,
    Evidence,
    Part,
    Result,
    SpeedResult,
    SpeedTier,
    TestResult,
)

SOURCES = {"mine.py": "tile[y] = a[i]\n\x0c\ntotal += tile[x]  # \x1b[2J[bold]\n"}
RACE = Finding(
    "race", "Add a barrier.", file="mine.py", line=3, other_line=1, kernel="matmul",
    note="read by thread 0", other_note="written by thread 3",
)  # fmt: skip
SLOW = Result(
    exercise="transpose", status="failed", score=70, max_score=100, correct=True, seed=7,
    sandbox="local", device=Device("virtual", "Virtual A100"), versions={}, hashes={},
    tests=(TestResult("a", "small", True, False, ""),),
    parts=(Part("correctness", 50, 50), Part("budgets", 0, 10), Part("speed", 20, 40)),
    budgets=(BudgetResult("sectors_per_request", 18, None, 4.5, False, 10, "Coalesce."),),
    speed=SpeedResult("modelled", 1.8, {"n": 9}, SpeedTier(1.2, 40)),
    _evidence=Evidence("Transpose", "mine.py", SOURCES, ("Follow one warp.", "The answer.")),
)  # fmt: skip


def words_of(result, capsys):
    show(render_result(result))
    return " ".join(capsys.readouterr().out.split())


def test_a_finding_shows_both_lines_and_students_text_stays_text(capsys):
    show(render_finding(RACE, SOURCES))
    assert capsys.readouterr().out.splitlines() == [
        "race  mine.py:3  in matmul",
        "    1 | tile[y] = a[i]",
        "      | written by thread 3",
        "    3 | total += tile[x]  # \\x1b[2J[bold]",
        "      | read by thread 0",
        "   Add a barrier.",
    ]


def test_a_slow_solution_sees_its_parts_its_ratio_and_the_next_tier(capsys):
    words = words_of(SLOW, capsys)
    assert "Correctness 50 / 50 1 of 1 tests passed" in words
    assert "sectors_per_request is 18; it must be at most 4.5 for 10 points. Coalesce." in words
    assert "1.80 times the reference's time, modelled" in words
    assert "Next tier: 1.2 times or less earns 40 points" in words
    assert words.endswith("Hint: Follow one warp. Score: 70 / 100")


def test_one_mistake_gives_one_message(capsys):
    tests = tuple(TestResult(n, f"size {n}", False, False, f"out[{n}] is wrong") for n in "123")
    wrong = dataclasses.replace(SLOW, correct=False, speed=None, tests=tests)
    assert words_of(wrong, capsys).count("is wrong") == 1
    assert "is wrong" not in words_of(dataclasses.replace(wrong, findings=(RACE,)), capsys)
