"""YAML's anchors, aliases and merge key."""

import pytest

from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import _read_solution
from warpgrade.exercise.document import Document
from warpgrade.exercise.loading import parse_spec

TABLES = dict[str, dict[str, int]]


def test_arguments_can_share_their_keys():
    text = """\
format: 1
title: Add
arguments:
  a: &vector {dtype: float32, shape: [n]}
  out: {role: output, <<: *vector, dtype: float64}
correctness: {points: 50, rtol: 0, atol: 0}
"""
    out = parse_spec(text, "exercise.yaml").arguments["out"]
    assert (out.dtype, out.shape, out.role) == ("float64", ("n",), "output")


def test_of_several_merged_the_first_wins_and_a_quoted_key_is_no_merge():
    text = "a: &a {x: 1}\nb: &b {x: 2, y: 2}\nc: {<<: [*a, *b], '<<': 3}"
    assert Document(text, "f").read(TABLES)["c"] == {"x": 1, "y": 2, "<<": 3}


def test_merges_that_double_at_each_level_are_read_once():
    levels = (f"k{n}: &k{n} {{<<: [*k{n - 1}, *k{n - 1}]}}" for n in range(1, 90))
    assert Document("\n".join(["k0: &k0 {x: 1}", *levels]), "f").read(TABLES)["k89"] == {"x": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: &a {x: 1}\nb:\n  <<: a", "f:3: << takes keys with values"),
        ("a: &a {<<: *a}", "into themselves"),
        ("a: &a {x: one}\nb: {<<: *a}", "f:1: a.x: expected a whole number"),
        (
            f"a: &a {{{', '.join(f'x{n}: 1' for n in range(700))}}}\n"
            + "".join(f"b{n}: *a\n" for n in range(700)),
            "aliases repeat too much",
        ),
    ],
    ids=range(4),
)
def test_mistakes(text, message):
    with pytest.raises(ExerciseError, match=message):
        Document(text, "f").read(TABLES)


@pytest.mark.parametrize(
    "line", ['"""Expected: slow"""', "'''Expected: slow.'''", '""" Expected: slow """']
)
def test_a_verdict_may_be_the_whole_docstring(tmp_path, line):
    (path := tmp_path / "slow_one.py").write_text(f"{line}\ndef solve(): pass\n")
    assert _read_solution(path, None).verdict == "slow"
