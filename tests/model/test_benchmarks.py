"""The ladders in full, and the check of runs and seeds at a small size."""

from pathlib import Path

import pytest

import warpgrade
from tests.benchmarks import seeds
from tests.benchmarks.ladders.published import LADDERS, row
from tests.exercise.copies import small_copy

DOCS = Path(__file__).parents[2] / "docs/measurements.md"
SLOW = ("sgemm", "tensor-cores-a100")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name in SLOW)) for name in LADDERS]
)
def test_a_published_ladder_comes_out_as_the_docs_say(name):
    for step in LADDERS[name].steps():
        assert step.met, step
        assert row(LADDERS[name], step) in DOCS.read_text()


@pytest.mark.slow
def test_scores_depend_on_neither_the_run_nor_the_seed(tmp_path, capsys):
    folder = small_copy("histogram", tmp_path, "{n: 262144}", "slow_global_atomics.py")
    assert seeds.main([str(folder), "--seeds", "3"]) == 0
    assert capsys.readouterr().out.count("same") == 4


@pytest.mark.slow
def test_the_specs_card_is_the_one_that_scores(tmp_path):
    folder = small_copy("vector-add", tmp_path, "{n: 65536}", "slow_one_block.py")
    spec, results = folder / "exercise.yaml", []
    text = spec.read_text()
    for name in ("t4", "h100"):
        spec.write_text(f"{text}card: {name}\n")
        slow = folder / "solutions/slow_one_block.py"
        results.append(warpgrade.grade(folder, slow, device="virtual", sandbox="local", seed=1))
        assert name.upper() in results[-1].device.name
    assert results[0].speed.ratio < results[1].speed.ratio
