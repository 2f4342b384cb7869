"""A returned value must come from the device, if the reference's does."""

import json

import numpy as np
import pytest

from tests.judge.test_steering import KERNELS
from warpgrade.export.feedback import report_text, rows_of
from warpgrade.judge.session.returned import Returned
from warpgrade.protocol.runner import HostArray, Outcome, Scalar
from warpgrade.report.html.page import html_report
from warpgrade.report.junit import junit_report

slow = pytest.mark.slow

SPEC = """\
format: 1
title: Return the positive numbers, and how many there are
arguments:
  x: {dtype: float32, shape: [n]}
returns: true
correctness: {points: 100}
"""
TESTS = """\
import numpy as np
import pytest

@pytest.mark.parametrize("n", [1, 500])
def test_random(run, rng, n):
    x = rng.standard_normal(n, dtype=np.float32)
    kept, count = run(x=x).returned
    assert np.array_equal(np.sort(kept), np.sort(x[x > 0])) and count == len(kept), "Wrong."
"""
HONEST = {
    "a slice of a copy": "kept.copy_to_host()[:count], count",
    "a device array": "kept[:count], count",
    "a list": "kept[:count].copy_to_host().tolist(), np.int64(count)",
    "another type": "kept.copy_to_host()[:count].astype(float), count",
}
ON_HOST = "(lambda h: (h[h > 0], int((h > 0).sum())))(x.copy_to_host())"


def returning(value):
    return f"{KERNELS}\ndef solve(x):\n    kept, count = collected(x)\n    return {value}\n"


@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=[slow] * bool(n)) for n, way in enumerate(HONEST)]
)
def test_what_a_kernel_wrote_may_be_returned_in_any_form(grade, make_exercise, way):
    exercise = make_exercise(SPEC, TESTS, returning(HONEST["a device array"]))
    result = grade(returning(HONEST[way]), exercise)
    assert (result.score, result.checks_skipped) == (100, ()), result.to_json()


@slow
@pytest.mark.parametrize(
    "value", [ON_HOST, "np.sort(kept.copy_to_host()[:count]), count"], ids=["numpy", "sorted"]
)
def test_what_the_host_made_may_not(grade, make_exercise, value):
    exercise = make_exercise(SPEC, TESTS, returning(HONEST["a slice of a copy"]))
    result = grade(returning(value), exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")


def test_a_reference_that_computes_on_the_host_still_grades_and_every_format_says_so(
    grade, make_exercise
):
    result = grade(returning(ON_HOST), make_exercise(SPEC, TESTS, returning(ON_HOST)))
    assert (result.score, result.checks_skipped) == (100, ("replay",))
    assert all("returned value" in test["not_replayed"] for test in result.to_dict()["tests"])
    for page in (
        report_text(result),
        rows_of(result)[0].text,
        html_report(result),
        junit_report(result),
    ):
        assert "2 tests could not be fully replayed" in " ".join(page.split())


@pytest.mark.parametrize("seed", range(20))
def test_a_copy_of_a_download_is_rebuilt_from_the_replays(seed):
    rng = np.random.default_rng(seed)
    dtype = rng.choice(["int32", "float32", "int64", "float64"])
    old, new = (rng.integers(1, 2**20, (3, 200)).astype(dtype) for _ in range(2))
    source, length = rng.integers(3), rng.integers(1, 201)
    piece = [np.s_[:length], np.s_[-length:], np.s_[0], np.s_[-1]][rng.integers(4)]
    values = old[source][piece]
    as_array = HostArray(values.astype(float).tobytes(), "float64", values.shape)
    returned = Returned(Outcome(returned=[as_array, Scalar(json.dumps(values.tolist()))][seed % 2]))
    returned.trace([each.tobytes() for each in old])
    assert returned.is_copied
    assert np.array_equal(returned.value(None, [it.tobytes() for it in new]), new[source][piece])
    changed = Returned(Outcome(returned=Scalar(json.dumps((values + 0.5).tolist()))))
    changed.trace([each.tobytes() for each in old])
    assert not changed.is_copied
