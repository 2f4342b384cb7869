"""The shape of an error is named when it has one, and never by chance."""

import re

import numpy as np
import pytest

from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.explain.explanation import explained
from warpgrade.judge.harness.answer import Allowance, WrongOutput, compare
from warpgrade.judge.harness.arguments import UNWRITTEN_BYTE, Arguments, Layout
from warpgrade.judge.outcomes import Evaluation
from warpgrade.judge.outcomes import TestOutcome as Outcome
from warpgrade.protocol.ledger import Entry

UNWRITTEN = np.frombuffer(UNWRITTEN_BYTE * 4, np.float32)[0]
RNG = np.random.default_rng(1)
X, VECTOR = RNG.standard_normal((2, 1000), dtype=np.float32)
MATRIX = RNG.standard_normal((40, 70), dtype=np.float32)
NO_PATTERN = "could not trace it"


def failed(got, wanted, grid=(4, 1, 1), block=(256, 1, 1)):
    got = np.asarray(got, wanted.dtype)
    layouts = {"x": Layout("float32", X.shape), "out": Layout(got.dtype.name, got.shape)}
    call = Arguments(layouts, {"x": X.tobytes()}, {}, {"n": got.shape[-1]})
    allowance = Allowance(1e-5, 1e-6)
    output = WrongOutput(call, got, wanted, allowance, compare("out", got, wanted, allowance))
    launch = Entry("launch", kernel="mine", grid=grid, block=block)
    return Outcome(None, "wrong", output.mismatch, launches=(launch,), wrong_output=output)


def message(*outcomes):
    spec = find_exercise("vector-add").spec
    return explained(Evaluation(outcomes), spec, None).explanation.finding.message


def spoilt(wanted, *regions, value=None):
    got = wanted.copy()
    for region in regions:
        got[region] = RNG.standard_normal(got[region].shape) if value is None else value
    return got


def border(matrix):
    return spoilt(matrix, np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1], value=UNWRITTEN)


CUBE, COUNTS = MATRIX.reshape(4, 10, 70), RNG.integers(300, 9000, 500, dtype=np.int32)
SEAMS = np.isin(np.arange(1000) % 256, (0, 1, 254, 255))
TILES = {"grid": (5, 3, 1), "block": (16, 16, 1)}
PATTERNS = {
    "axes are swapped.*rows and columns": (MATRIX.T.reshape(40, 70), MATRIX),
    "axes are swapped: out": (MATRIX.reshape(70, 40).T, MATRIX),
    "axes 1 and 2": (CUBE.swapaxes(1, 2).reshape(CUBE.shape), CUBE),
    "1 place too late": (np.roll(VECTOR, 1), VECTOR),
    "2 rows too early": (np.roll(MATRIX, -2, 0), MATRIX),
    "reverse order along axis 1": (MATRIX[:, ::-1], MATRIX),
    "only a copy of x": (X, VECTOR),
    "Every element of out is 3.0": (np.full(1000, 3), VECTOR),
    r"constant factor of 0.5\.": (VECTOR / 2, VECTOR),
    r"factor of 0.1195, which equals 1/sqrt\(n\)": (MATRIX / 70**0.5, MATRIX),
    "wrong sign": (-VECTOR, VECTOR),
    "Each row is right but for a factor": (MATRIX * np.arange(2, 42)[:, None], MATRIX),
    "Each row is right but": (MATRIX * np.arange(2, 42)[:, None] / 1e6, MATRIX),
    "too small by the same amount, 7": (VECTOR - 7, VECTOR),
    "Each column is off by an amount": (MATRIX + X[:70], MATRIX),
    "in other places": (RNG.permutation(VECTOR), VECTOR),
    "lost its fraction": (np.trunc(VECTOR * 9), VECTOR * 9),
    "integer of 8 bits": (COUNTS % 256, COUNTS),
    "lost precision": (VECTOR.astype(np.float16), VECTOR),
    "first block's part is right: the first 256 elements": (spoilt(VECTOR, np.s_[256:]), VECTOR),
    "first block's part is right: the first 16 rows and 16 columns": (
        spoilt(MATRIX, np.s_[16:], np.s_[:, 16:]), MATRIX, TILES,
    ),
    "edge is left out: nothing is written past the first 768 elements.*3 blocks of 256": (
        spoilt(VECTOR, np.s_[768:], value=UNWRITTEN), VECTOR, {"grid": (3, 1, 1)},
    ),
    "the launch has one block of 256": (
        spoilt(VECTOR, np.s_[256:], value=UNWRITTEN), VECTOR, {"grid": (1, 1, 1)},
    ),
    "Only the edge of out is left out, to a depth of 1 element": (border(MATRIX), MATRIX, TILES),
    "Only the edge of out is wrong, to a depth of 3": (spoilt(VECTOR, np.s_[:3]), VECTOR),
    "far edge is wrong: all past the first 900": (spoilt(VECTOR, np.s_[900:]), VECTOR),
    "All but the first row is wrong": (spoilt(MATRIX, np.s_[1:]), MATRIX, TILES),
    "edges of the blocks": (spoilt(VECTOR, SEAMS), VECTOR),
    "one element in every 4": (spoilt(VECTOR, np.arange(1000) % 4 > 0), VECTOR),
    "left out just where x is negative": (spoilt(VECTOR, X < 0, value=UNWRITTEN), VECTOR),
}  # fmt: skip


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_is_named(pattern):
    got, wanted, *launch = PATTERNS[pattern]
    text = message(failed(got, wanted, **dict(*launch)))
    assert re.search(pattern, text), text


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5, 0.9, 1])
@pytest.mark.parametrize("wanted", [VECTOR, MATRIX, CUBE])
def test_noise_has_no_pattern(wanted, share):
    for seed in range(20):
        chosen = np.random.default_rng(seed).random(wanted.shape) < share
        assert NO_PATTERN in message(failed(spoilt(wanted, chosen), wanted))


def test_a_larger_test_shows_the_pattern_that_a_tiny_one_cannot():
    text = message(failed(VECTOR[:1] * 3, VECTOR[:1]), failed(VECTOR * 3, VECTOR))
    assert "With n=1000, every wrong value is off by a constant factor of 3" in text


def test_a_pattern_of_a_few_elements_needs_a_larger_test_to_bear_it_out():
    small = failed(spoilt(VECTOR[:64], np.s_[:1]), VECTOR[:64])
    assert "edge" in message(small)
    assert NO_PATTERN in message(small, failed(spoilt(VECTOR, np.s_[:]), VECTOR))


def test_sums_show_their_factor_across_tests():
    sums = [VECTOR[index : index + 1] for index in range(3)]
    assert "constant factor of 2." in message(*(failed(2 * each, each) for each in sums))
    assert NO_PATTERN in message(*(failed(each + 1, each) for each in sums))
