"""Binding a test's values, and comparing what comes back."""

import numpy as np
import pytest

from warpgrade.errors import ExerciseError
from warpgrade.exercise.loading import parse_spec
from warpgrade.judge.harness.answer import Allowance, Answer, WrongAnswer, compare
from warpgrade.judge.harness.arguments import bind
from warpgrade.judge.harness.attempts import Draw
from warpgrade.protocol.ledger import Ledger

SPEC = parse_spec(
    """
format: 1
title: Row sums
arguments:
  a: {dtype: float32, shape: [rows, cols]}
  scale: {dtype: float32}
  out: {dtype: float32, shape: [rows - 1], role: output, rtol: 1e-4}
returns: true
correctness: {points: 1, rtol: 1e-6, atol: 0, sum_length: cols}
""",
    "",
)
A = np.ones((4, 100), np.float32)
UNWRITTEN = np.frombuffer(b"\xff" * 4, np.float32)[0]


def answer(out=(0, 0, 0), returned=None):
    return Answer(
        SPEC, bind(SPEC, {"a": A, "scale": 2.5}), {"out": np.float32(out)}, returned, Ledger()
    )


def test_sizes_come_from_the_inputs():
    arguments = bind(SPEC, {"a": A, "scale": 0.5})
    assert arguments.layouts["out"].shape == (3,)
    assert arguments.describe() == "rows=4, cols=100"


@pytest.mark.parametrize(
    "values, words",
    [
        ({"a": A}, 'needs a value for "scale"'),
        ({"a": A, "scal": 1}, 'Did you mean "scale"'),
        ({"a": A.astype(float), "scale": 1}, "is float64, but the spec says float32"),
        ({"a": A[0], "scale": 1}, "2 axes"),
        ({"a": A, "scale": 1, "rows": 5}, r"makes it \(5, 100\)"),
        ({"a": A, "scale": "x"}, "as a scalar"),
    ],
)
def test_a_wrong_call_is_the_exercises_fault(values, words):
    with pytest.raises(ExerciseError, match=words):
        bind(SPEC, values)


def test_an_outputs_own_tolerance_grows_with_the_root_of_the_sum():
    answer([1.0009, 1, 1]).assert_close(out=1)
    with pytest.raises(WrongAnswer, match=r"within 1\.0e-03"):
        answer([1.0011, 1, 1]).assert_close(out=1)
    with pytest.raises(WrongAnswer):
        answer([1.0000001, 1, 1]).assert_equal(out=1)


@pytest.mark.parametrize(
    "out, message",
    [
        ([1, 7, 8], "out[1] is 7.0, but should be 2.0. 2 of 3 values are wrong."),
        ([1, 2, np.nan], "out[2] is nan, but should be 3.0. 1 of 3 values is wrong."),
        ([1, 2, UNWRITTEN], "out[2] was never written, but should be 3.0. 1 of 3 values is wrong"),
        ([UNWRITTEN] * 3, "Nothing was written to out. solve launched no kernel."),
    ],
)
def test_a_wrong_answer_gives_size_index_values_and_count(out, message):
    with pytest.raises(WrongAnswer) as caught:
        answer(out).assert_close(out=[1, 2, 3])
    assert str(caught.value).startswith(f"With rows=4, cols=100: {message}")


def test_unwritten_is_not_the_nan_that_was_expected():
    expected = np.float32([np.nan, np.inf])
    assert compare("x", expected.copy(), expected, Allowance()) is None
    assert compare("x", np.float32([UNWRITTEN, np.inf]), expected, Allowance()).count == 1


def test_large_integers_are_compared_exactly():
    assert compare("x", np.int64([2**60]), np.int64([2**60 + 1]), Allowance()).count == 1


@pytest.mark.parametrize("seed", range(5))
def test_every_wrong_value_is_counted_across_pieces(seed):
    rng = np.random.default_rng(seed)
    expected = rng.random((300, 700), dtype=np.float32)
    wrong = rng.random(expected.shape) < 1e-4
    mismatch = compare("x", expected + wrong, expected, Allowance(1e-3, 1e-3))
    assert mismatch.index == tuple(np.argwhere(wrong)[0])
    assert (mismatch.wrong == wrong).all()


def test_returned_values_are_compared_in_depth():
    expected = {"bound": "memory", "bytes": 112 * 10**9, "times": (1.0, 2.0)}
    answer(returned={"bound": "memory", "bytes": 112e9, "times": [1, 2.000001]}).assert_returns(
        expected
    )
    for wrong in ({"bound": "compute"}, {"bytes": 112e9 + 1}, {"times": [1]}, {"bytes": None}):
        with pytest.raises(WrongAnswer, match="the returned value"):
            answer(returned={**expected, "times": [1, 2], **wrong}).assert_returns(expected)
    for wrong in (None, "1.001", np.float16(1.001), np.ones(2), 10**400):
        with pytest.raises(WrongAnswer):
            answer(returned=wrong).assert_returns(1.001)


@pytest.mark.parametrize("returned", [1.5, "ok"])
def test_with_no_arrays_a_wrong_answer_shows_the_whole_call(returned):
    spec = parse_spec(
        "{format: 1, title: T, arguments: {link: {}, gbs: {}, cached: {}}, returns: true,"
        " correctness: {points: 1}}",
        "",
    )
    arguments = bind(spec, {"link": "ndr", "gbs": 0.5, "cached": True})
    with pytest.raises(WrongAnswer, match=r"^With link='ndr', gbs=0\.5, cached=True: the returned"):
        Answer(spec, arguments, {}, returned, Ledger()).assert_returns(2.5)


def test_draws_share_their_single_values_and_nothing_else():
    def drawn(*key):
        rng = Draw(*key)
        return tuple(rng.random(3)), rng.integers(2**40)

    assert drawn(1, "test", 0) == drawn(1, "test", 0)
    assert drawn(1, "test", 0)[0] != drawn(1, "test", 1)[0]
    assert drawn(1, "test", 0)[1] == drawn(1, "test", 1)[1]
    assert len({drawn(1, "test", 0), drawn(2, "test", 0), drawn(1, "other", 0)}) == 3
