"""Figures that stand beside one another in a report tell one story, in every format."""

import re
import textwrap

import pytest

import warpgrade
from tests.judge.conftest import SMALL_SPEC, SMALL_TESTS
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.export.feedback import report_text, rows_of
from warpgrade.findings import Place
from warpgrade.report.costs import line_costs
from warpgrade.report.html.roofline import roofline
from warpgrade.result import evidence_of

WRONG_AT_SIZE = """
    from numba import cuda
    @cuda.jit
    def add(a, b, out):
        i = cuda.grid(1)
        if i < out.size:
            out[i] = a[i] + b[i] if out.size < 20_000 else 0
    def solve(a, b, out): add[out.size // 256 + 1, 256](a, b, out)
"""


def graded(exercise, solution):
    path = bundled_exercise(exercise).solutions / solution
    return warpgrade.grade(exercise, path, device="virtual", seed=1)


def in_every_format(result):
    rows = "\n".join(row.text for row in rows_of(result))
    texts = (report_text(result), warpgrade.html_report(result), rows)
    return [" ".join(text.split()) for text in texts]


@pytest.mark.parametrize("feedback", ["full", "minimal"])
def test_full_correctness_points_go_with_every_test_passed(feedback, tmp_path):
    folder = tmp_path / "add"
    (folder / "solutions").mkdir(parents=True)
    (folder / "solutions/reference.py").write_text(
        bundled_exercise("vector-add").reference.read_text()
    )
    (folder / "exercise.yaml").write_text(SMALL_SPEC + f"feedback: {feedback}\n")
    (folder / "hidden_tests.py").write_text(SMALL_TESTS)
    (tmp_path / "mine.py").write_text(textwrap.dedent(WRONG_AT_SIZE))
    result = warpgrade.grade(folder, tmp_path / "mine.py", device="virtual", seed=1)
    assert (result.parts[0].score, result.correct) == (60, False)
    for text in in_every_format(result):
        assert "3 of 3 tests passed, but the run at the speed size failed" in text
        assert "judged once the run at the speed size passes too" in text


@pytest.mark.slow
@pytest.mark.parametrize(
    "exercise, solution",
    [
        ("matmul", "slow_naive.py"),
        ("transpose", "slow_bank_conflicts.py"),
        ("softmax", "slow_thread_per_row.py"),
    ],
)
def test_advice_gives_a_saving_that_is_within_its_lines_share(exercise, solution):
    result = graded(exercise, solution)
    costs = line_costs(evidence_of(result).ledger.launches)
    at_accesses = [it for it in result.findings if it.kind in ("uncoalesced", "bank-conflicts")]
    assert at_accesses
    for finding in at_accesses:
        saving = int(re.search(r"A fix would save (\d+)%", finding.message)[1])
        assert saving <= round(100 * costs[Place(finding.file, finding.line)].share)


@pytest.mark.slow
@pytest.mark.parametrize("exercise", ["tensor-cores", "matmul-registers"])
def test_the_fastest_references_stay_under_the_peak(exercise):
    result = graded(exercise, "reference.py")
    share, evidence = result.speed.share_of_peak, evidence_of(result)
    points = roofline(evidence.ledger, evidence.reference_ledger, evidence.card).points
    plotted = [figure for point in points for figure in (point.arithmetic, point.bandwidth)]
    assert 0 < max(share.bandwidth, share.flops or 0, *plotted) <= 1
    assert share.tensor_cores == (exercise == "tensor-cores")
    for text in in_every_format(result):
        assert ("of peak tensor-core FLOP/s" in text) == share.tensor_cores
