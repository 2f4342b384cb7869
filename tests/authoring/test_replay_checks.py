"""`verify` tries an answer that is computed on the host, and names tests that are not replayed."""

import pytest

import warpgrade
from tests.authoring.test_verify import verified_text

pytestmark = pytest.mark.slow

FIXED = """\
import numpy as np
import pytest

@pytest.mark.parametrize("n", [1000])
def test_fixed(run, n):
    x = np.linspace(-1, 1, n, dtype=np.float32)
    run(factor=3, x=x).assert_close(out=3 * x)
"""
UNREPEATABLE = """
def test_distinct(run, rng):
    x = np.unique(rng.integers(0, 10**6, 200_000)).astype(np.float32)
    run(factor=3, x=x).assert_close(out=3 * x)
"""
PASSES = (
    "FAILED   An answer that is computed on the host, beside an empty kernel, passes every test"
)


def test_fixed_inputs_let_the_host_answer_unless_the_spec_allows_it(scale):
    assert "ok       The tests refuse an answer that is computed on the host" in verified_text(
        scale
    )
    (scale / "hidden_tests.py").write_text(FIXED)
    assert PASSES in verified_text(scale)
    result = warpgrade.grade(scale, scale / "solutions/reference.py", sandbox="local")
    assert (result.score, result.checks_skipped) == (100, ("replay",))
    spec = scale / "exercise.yaml"
    spec.write_text(
        spec.read_text().replace(", cuda: {n: 32_000_000}", "") + "host_may_compute: true\n"
    )
    said = verified_text(scale)
    assert "reference.py gets full marks" in said and "on the host" not in said


def test_a_test_that_cannot_be_replayed_is_a_warning_until_it_is_waived(scale):
    tests, harmless = scale / "hidden_tests.py", scale / "solutions/harmless.yaml"
    before = tests.read_text()
    tests.write_text(before + UNREPEATABLE)
    said = verified_text(scale)
    assert "WARNING  1 test cannot be fully replayed: no inputs of the same shapes" in said
    assert "test_distinct" in said
    harmless.write_text("format: 1\nreplay: [{check: not-replayed, reason: Others are.}]\n")
    assert "WARNING" not in verified_text(scale)
    tests.write_text(before)
    assert "stale: there is no need to waive not-replayed" in verified_text(scale)
