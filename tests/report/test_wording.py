"""Wording that all report formats share."""

from types import SimpleNamespace

import pytest

from warpgrade.report.wording import explain_part
from warpgrade.result import BudgetResult, Part


@pytest.mark.parametrize(
    "language, ending", [("numba", ""), ("cuda", " In C++, cuda.device_array_like is cudaMalloc.")]
)
def test_a_budgets_advice_is_translated_for_cpp(language, ending):
    advice = "Use cuda.device_array_like."
    budget = BudgetResult("launches", 9, None, 1, met=False, points=5, advice=advice)
    result = SimpleNamespace(
        correct=True, language=language, budgets=[budget], entries=(), parts=()
    )
    assert explain_part(result, Part("budgets", 0, 5)).endswith(advice + ending)
