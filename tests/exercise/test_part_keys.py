"""The keys for parts, harnesses, several sizes and a formula."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpgrade.errors import ExerciseError
from warpgrade.exercise.formula import require_well_formed, share_at
from warpgrade.exercise.loading import parse_spec

SPEC = """\
format: 1
title: Two functions
requires: [triton]
harness: {drivers: [driver.py], needs: [kernel], files: [lab/common.py]}
parts:
  first:
    arguments: &arguments {out: {dtype: uint8, shape: [n], role: output, atol: 1}}
    correctness: {points: 10}
    speed:
      size: [{virtual: {n: 1}}, {virtual: {n: 2}}]
      formula: 1.2 / ratio
      points: 5
  second:
    title: The other
    requires: []
    arguments: *arguments
    correctness: {points: 20}
"""


def test_each_part_is_a_whole_spec():
    spec = parse_spec(SPEC, "exercise.yaml")
    assert [(it.entry, it.title, it.requires, it.max_score) for it in spec.tasks] == [
        ("first", "first", ("triton",), 15),
        ("second", "The other", (), 20),
    ]
    assert spec.max_score == 35


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("requires: [triton]", "correctness: {points: 1}", 3, "this key goes under each part"),
        ("  second:", "  the second:", 13, "a name that a function can have"),
        ("    correctness: {points: 20}\n", "", 13, 'missing key "correctness" under parts.second'),
        ("atol: 1", "sum_length: n", 7, "a sum of integers is exact"),
        ("{virtual: {n: 2}}", "{virtual: {m: 2}}", 10, "the same names as in the first size"),
        ("{n: 2}}", "{n: 2}, cuda: {n: 3}}", 10, "in every size, or in none"),
        ("1.2 / ratio", "1.2 / time", 11, "expected a formula in ratio"),
        ("1.2 / ratio", "__import__('os')", 11, "expected a formula in ratio"),
        ("1.2 / ratio", "0.9 / ratio", 11, "the reference would lose points"),
        ("1.2 / ratio", "ratio", 11, "it gives more at"),
        ("1.2 / ratio", "1 + 1 / ratio", 11, "every answer all the points"),
        ("1.2 / ratio", "1 / log(ratio)", 11, "cannot be worked out for a ratio of 1"),
        ("      points: 5\n", "", 11, 'add "points"'),
        ("points: 5", "points: 5\n      tiers: [{within: 2, points: 5}]", 11, "not both"),
        ("lab/common.py", "../common.py", 4, "within the exercise's folder"),
        ("lab/common.py", "solutions/reference.py", 4, "every submission can read these"),
        ("lab/common.py", "hidden_tests.py", 4, "every submission can read these"),
        ("driver.py", "submission.py", 4, "stands for the student's file"),
        ("driver.py", "driver.txt", 4, "ends in .py or .cu"),
        (" needs: [kernel],", "", 4, 'missing key "needs"'),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, words):
    assert old in SPEC
    with pytest.raises(ExerciseError) as raised:
        parse_spec(SPEC.replace(old, new), "exercise.yaml")
    assert str(raised.value).startswith(f"exercise.yaml:{line}: ") and words in str(raised.value)


@pytest.mark.parametrize(
    "formula, ratio, share",
    [
        ("1.2 / ratio", 0.5, 1),
        ("1.2 / ratio", 2.4, 0.5),
        ("1 - log2(ratio) / 4", 4, 0.5),
        ("1 - log2(ratio) / 4", 99, 0),
        ("1 if ratio <= 1.2 else 0.2 + 0.8 / ratio if 1 < ratio < 10 else 0", 2, 0.6),
        ("max(ratio ** -2, 0.1)", 9, 0.1),
    ],
)
def test_a_formula_gives_a_share(formula, ratio, share):
    assert share_at(formula, ratio) == pytest.approx(share)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"()+-*/,<09", "**", "ratio", "min", "log(", " if ", " else ", "1e308"])
    ),
    st.floats(0, 1e9),
)
def test_any_formula_is_refused_or_gives_a_share(words, ratio):
    try:
        require_well_formed(formula := "".join(words))
        share = share_at(formula, ratio)
    except ValueError:
        return
    assert 0 <= share <= 1
