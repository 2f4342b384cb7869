import pytest

from tests.conformance.suite import COURSE_MODULES, PASSING, passing_names, run_modules


@pytest.mark.slow
def test_exactly_the_recorded_tests_of_numba_pass_under_run():
    runs = list(run_modules(COURSE_MODULES))
    recorded = set(PASSING.read_text().splitlines())
    passed = passing_names(runs)
    reasons = {f"{run.module} {each.test}": each.reason for run in runs for each in run.verdicts}
    assert {name: reasons.get(name, "was not run") for name in recorded - passed} == {}
    assert passed - recorded == set(), "run `python -m tests.conformance --record`"
