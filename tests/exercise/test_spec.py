import codecs
import dataclasses
import typing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpgrade.errors import ExerciseError
from warpgrade.exercise import extents
from warpgrade.exercise.keys import keys_of
from warpgrade.exercise.loading import load_spec, parse_spec
from warpgrade.exercise.spec import Spec

SPEC = """\
format: 1
title: Transpose a matrix
arguments:
  a:   {dtype: float32, shape: [rows, cols]}
  out: {dtype: float32, shape: [cols, rows], role: output}
correctness: {points: 50, rtol: 0, atol: 0}
budgets:                       # technique, from exact counters
  - {counter: sectors_per_request, max: 4.5, points: 10}
speed:
  size: {cuda: {rows: 8192, cols: 8192}, virtual: {rows: 1024, cols: 1024}}
  tiers:                       # time as a multiple of the reference's
    - {within: 2.0, points: 20}
    - {within: 1.2, points: 40}
"""


def edited(old, new):
    assert old in SPEC
    return parse_spec(SPEC.replace(old, new, 1), "exercise.yaml")


def test_a_format_1_spec_loads():
    spec = parse_spec(SPEC, "exercise.yaml")
    assert list(spec.arguments) == ["a", "out"]
    assert spec.arguments["out"].shape == ("cols", "rows")
    assert spec.speed.size.virtual == {"rows": 1024, "cols": 1024}
    assert spec.max_score == 100
    assert spec.replayable


def test_numbers_as_people_type_them():
    assert edited("atol: 0", "atol: 1e-5").correctness.atol == 1e-5
    assert edited("rows: 1024", "rows: 1_000").speed.size.virtual["rows"] == 1000
    assert edited("rows: 1024", "rows: 1e3").speed.size.virtual["rows"] == 1000
    assert edited("rows: 1024", "rows: 010").speed.size.virtual["rows"] == 10
    assert edited("Transpose a matrix", "No").title == "No"


@pytest.mark.parametrize(
    "text, size",
    [("2 GiB", 2**31), ("2GiB", 2**31), ("1.5 mib", 3 * 2**19), ("1 GB", 10**9), ("4_096", 4096)],
)
def test_sizes_with_units(text, size):
    assert parse_spec(f"{SPEC}device_memory: {text}", "").device_memory == size


def test_a_tier_may_have_a_figure_for_each_basis():
    tier = edited("within: 1.2", "within: {measured: 1.5, modelled: 1.1}").tiers[1]
    assert (tier.limit("measured"), tier.limit("modelled")) == (1.5, 1.1)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace(" ", "\xa0").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
    ],
)
def test_files_as_editors_save_them(tmp_path, save):
    text = SPEC.replace("Transpose a matrix", "矩阵转置, транспонирование").replace("rows", "行")
    (tmp_path / "exercise.yaml").write_bytes(save(text))
    assert load_spec(tmp_path / "exercise.yaml") == parse_spec(text, "")


@pytest.mark.parametrize(
    "old, new, line, words",
    [
        ("rtol", "tolerence", 6, 'unknown key "tolerence" under correctness. Did you mean "rtol"?'),
        ("budgets:", "budget:", 7, 'Did you mean "budgets"?'),
        ("points: 50", "points:50", 6, "Put a space after the colon"),
        ("speed:", "title: Again\nspeed:", 9, 'repeated key "title", first on line 2'),
        ("atol: 0", "rtol: 0", 6, 'repeated key "rtol" under correctness'),
        ("title: Transpose a matrix\n", "", 1, 'missing key "title"'),
        ("format: 1", "format: 2\nnovelty: 1", 1, "reads format 1, not 2"),
        ("points: 50", "points: fifty", 6, 'correctness.points: expected a number, but found "f'),
        ("points: 50", "points: .nan", 6, "expected a number"),
        ("points: 50", "points: -5", 6, "expected 0 or more"),
        ("rows: 1024", "rows: 0", 10, "speed.size.virtual.rows: expected 1 or more"),
        ("rows: 1024", "rows: 1.5", 10, "expected a whole number"),
        ("float32", "flaot32", 4, 'Did you mean "float32"?'),
        ("role: output", "role: inout", 5, 'Did you mean "in-out"?'),
        (", role: output", "", 3, "nothing is there to check"),
        ("[rows, cols]", "rows", 4, "expected a list"),
        ("[rows, cols]", "[rows / 2]", 4, "arithmetic with + - * //"),
        ("dtype: float32, ", "", 4, 'needs a "dtype"'),
        ("[rows, cols]", "[rows, cols], atol: 1e-3", 4, "only an output of numbers"),
        ("  a: ", "  lambda: ", 4, "a Python parameter"),
        ("rtol: 0", "rtol: 1e-9", 6, "correctness.rtol: 1e-09 is finer than the float32"),
        ("atol: 0", "atol: 1e-12", 6, "correctness.atol: 1e-12 is finer"),
        ("role: output", "role: output, rtol: 1e-9", 5, "arguments.out.rtol"),
        ("atol: 0", "sum_length: row", 6, 'unknown size "row". Did you mean "rows"?'),
        ("sectors_per_request", "sector_per_request", 8, 'Did you mean "sectors_per_request"?'),
        ("max: 4.5, ", "", 8, 'expected "max", "min" or both'),
        ("within: 1.2", "within: 3", 13, "tiers are out of order"),
        ("points: 40", "points: 10", 13, "tiers are out of order"),
        ("within: 1.2", "within: 0.5", 13, "expected 1 or more"),
        ("cuda: {rows", "cuda: {height", 10, "the same names as under virtual"),
        ("[rows, cols]", "[rows, cols], memory: host", 10, "always modelled"),
        ("  a:  ", "\ta:  ", 4, "a tab"),
        ("[rows, cols]}", "[rows, cols]", 4, "not valid YAML"),
        ("Transpose a", "Transpose: a", 2, "in quotes"),
        ("Transpose a", "Transpose\0a", 2, "U+0000"),
        ("speed:", "device_memory: 2 gigs\nspeed:", 9, "such as 512 MiB"),
        ("speed:", "card: A100\nspeed:", 9, 'Did you mean "a100"?'),
        ("Transpose a matrix", '"One\u2028two"\ncolour: red', 3, 'unknown key "colour"'),
        ("format", "```yaml\nformat", 1, "code fence"),
        (SPEC, "", 1, "empty"),
        (SPEC, "- a", 1, "expected keys with values"),
        pytest.param(SPEC, "[" * 2000, 1, "not valid YAML", id="deep"),
    ],
)
def test_a_mistake_is_named_with_its_line(old, new, line, words):
    with pytest.raises(ExerciseError) as caught:
        edited(old, new)
    assert str(caught.value).startswith(f"exercise.yaml:{line}: ")
    assert words in str(caught.value)


FRAGMENTS = [*"{}[]:,-#&*!|>'\"\n\t ~?%", "&a ", "*a", "null", "1e999", "\\U99999999", "---", "9"]
EDITS = st.tuples(st.integers(0, len(SPEC)), st.integers(0, 12), st.sampled_from(FRAGMENTS))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_any_damage_gives_a_spec_or_a_located_complaint(edits):
    text = SPEC
    for start, length, fragment in edits:
        text = text[:start] + fragment + text[start + length :]
    try:
        assert parse_spec(text, "f").max_score > 0
    except ExerciseError as error:
        assert 1 <= int(str(error).split(":")[1]) <= text.count("\n") + 1


def test_every_key_is_described_in_the_manual(pytestconfig):
    def keys(annotation):
        if dataclasses.is_dataclass(annotation):
            for key in keys_of(annotation).values():
                yield key.name
                yield from keys(key.annotation)
        for inner in typing.get_args(annotation):
            yield from keys(inner)

    manual = (pytestconfig.rootpath / "docs/authors/keys.md").read_text()
    assert [name for name in keys(Spec) if f"`{name}`" not in manual] == []


def test_extents_are_arithmetic_and_nothing_else():
    assert extents.evaluate("(n + 255) // 256 * 2 - 1", {"n": 257}) == 3
    for text in ("f(n)", "n.real", "2 ** n", "1.5", "'a'", ""):
        with pytest.raises(ValueError):
            extents.names_in(text)
