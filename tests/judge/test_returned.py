"""A returned value must come from the device, if the reference's does."""

import json

import numpy as np
import pytest

from tests.judge.conftest import KERNEL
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


COUNT_TESTS = TESTS.partition("    kept, count")[0] + "    run(x=x).assert_returns((x > 0).sum())\n"
IN_CUPY = '''
import cupy as cp
collect = cp.RawKernel("""
extern "C" __global__ void collect(float* x, float* kept, int* count, int n) {
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i < n && x[i] > 0) kept[atomicAdd(count, 1)] = x[i];
}""", "collect")
def solve(x):
    kept, count = cp.empty_like(x), cp.zeros(1, cp.int32)
    collect((x.size // 256 + 1,), (256,), (x, kept, count, cp.int32(x.size)))
    return kept[: int(count[0])], count[0]
'''


@slow
def test_a_number_may_come_from_control_values_but_not_from_the_data(grade, make_exercise):
    exercise = make_exercise(SPEC, COUNT_TESTS, returning("count"))
    assert grade(returning("(count + 1) - 1.0"), exercise).score == 100
    result = grade(f"def solve(x):\n    add[1, 1](x, x, x[:0])\n    return {ON_HOST}[1]", exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")


@slow
def test_cupy_may_return_a_slice_and_an_element(grade_file, make_exercise):
    exercise = make_exercise(SPEC, TESTS, returning(HONEST["a device array"]))
    result = grade_file(exercise, {"mine.py": IN_CUPY})
    assert (result.score, result.checks_skipped) == (100, ()), result.to_json()


@slow
def test_with_host_arrays_a_returned_array_must_be_a_copy_too(grade, make_exercise):
    spec = SPEC.replace("[n]", "[n], memory: host")
    tests = COUNT_TESTS.replace("(x > 0).sum()", "x + x").replace("[1, 500]", "[5000]")
    source = "def solve(x):\n    d = cuda.to_device(x)\n    honest(d, d, d)\n    return {}\n"
    exercise = make_exercise(spec, tests, KERNEL + source.format("d.copy_to_host()"))
    halves = "np.concatenate([d[:99].copy_to_host(), d[99:].copy_to_host()])"
    result = grade(source.format(halves), exercise)
    assert (result.score, result.checks_skipped) == (100, ())
    result = grade(source.format("x + x"), exercise)
    assert (result.score, result.findings[0].kind) == (0, "rule")
