import re

import pytest

from tests.benchmarks import course


@pytest.mark.parametrize(
    ("ratios", "status"), [([1, 2, 8], 0), ([1, 2.1, 3], 1), ([1, 1, 8.1], 1)], ids=str
)
def test_it_fails_if_either_target_is_missed(ratios, status):
    assert course.verdict(ratios) == status


@pytest.mark.slow
def test_the_benchmark_runs(capsys):
    """The targets are infinite, so that a loaded machine cannot fail the test."""
    targets = ["--max-median=inf", "--max-any=inf", "--max-over-bare=inf"]
    assert course.main(["reduce-sum", *targets]) == 0
    assert re.search(r"reduce-sum +[\d.]+ s +[\d.]+ times\nmedian", capsys.readouterr().out)
