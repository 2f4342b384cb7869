"""Exercises whose reference is in Triton."""

import json

import pytest

from warpgrade.authoring.mutation import triton_mutants_of

SOURCE = """\
@triton.jit
def kernel(a, out, n):
    row, col = tl.program_id(0), tl.program_id(axis=1)
    inside = (row < n) & (col < n)
    x = tl.load(a + row, inside,
                -1.0)
    y = tl.load(a, mask=row < n, other=0.0)
    tl.debug_barrier()
    tl.atomic_max(out, x + y, mask=inside, sem="relaxed")

def solve(a, out):
    kernel[(1,)](a, out, a.shape[0])
"""


@pytest.mark.parametrize(
    "operator, lines",
    [
        ("drop a barrier", ["pass"]),
        (
            "make an atomic plain",
            ["tl.store(out, tl.maximum(tl.load(out, mask=inside), (x + y)), mask=inside)"],
        ),
        (
            "drop a guard",
            [
                "inside = (row < n)",
                "inside = (col < n)",
                "x = tl.load(a + row)",
                "y = tl.load(a)",
                "tl.atomic_max(out, x + y, sem='relaxed')",
            ],
        ),
        ("drop a load's other", ["x = tl.load(a + row, inside)"]),
        (
            "swap axes",
            [
                "row, col = tl.program_id(1), tl.program_id(axis=1)",
                "row, col = tl.program_id(0), tl.program_id(axis=0)",
            ],
        ),
        (
            "shift an index",
            [
                "x = tl.load(a + row + 1, inside,",
                "y = tl.load(a + 1, mask=row < n, other=0.0)",
                'tl.atomic_max(out + 1, x + y, mask=inside, sem="relaxed")',
            ],
        ),
    ],
)
def test_each_mistake_is_made_and_keeps_the_line_numbers(operator, lines):
    mutants = [it for it in triton_mutants_of(SOURCE) if it.operator == operator]
    assert [it.signature.becomes for it in mutants] == lines
    assert all(it.text.count("\n") == SOURCE.count("\n") for it in mutants)


@pytest.mark.slow
def test_a_new_exercise_is_sound_and_can_be_packed(scale, command, monkeypatch, triton_environment):
    assert command("new", "blocks", "--language", "triton")[0] == 0
    status, output = command("verify", "blocks", "--strict", "--mutants", 2)
    assert status == 0, output
    for words in ("starter.py fails", "wrong_no_mask.py gets out-of-bounds, at line 15", "2 of 2"):
        assert words in output

    assert command("export", "student", "blocks", "--out", "pack")[0] == 0
    monkeypatch.chdir("pack")
    assert json.loads(command("list", "--format", "json")[1])[0]["languages"] == ["triton"]
    assert "since it asks for Triton" in command("start", "blocks", "--language", "cuda")[1]
    assert command("start", "blocks")[0] == 0
    status, output = command("grade", "blocks", "blocks/mine.py", "--device", "virtual")
    assert status == 1 and "Nothing was written to out" in output
