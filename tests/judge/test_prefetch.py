"""The ledger says why managed memory moved."""

import pytest

from tests.judge.cuda_cpp import FIRST_SIZE, grade_source, source_of, write_exercise

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("cuda_toolchain")]

TESTS = f"""
import numpy as np
import pytest

CAUSES = ["prefetch", "on-demand", "on-demand", "on-demand"]

@pytest.mark.parametrize("n, why", list(enumerate(CAUSES, {FIRST_SIZE})))
def test_moves(run, rng, n, why):
    a, b = rng.random((2, n), dtype=np.float32)
    answer = run(a=a, b=b)
    answer.assert_close(out=a + b)
    moves = [(entry.kind, entry.managed) for entry in answer.ledger.entries if entry.managed]
    assert moves[-2:] == [("upload", why), ("download", why)], str(moves)
"""
FILL, LAUNCH = "memset(x, 0, 4 * n);", "honest(x, x, x, n);"


def body(*steps):
    return f"""float* x; cudaMallocManaged(&x, 4 * n); {" ".join(steps)}
        cudaDeviceSynchronize(); volatile float touched = x[0]; cudaFree(x);
        honest(a, b, out, n);"""


def prefetch(size, device):
    return f"cudaMemPrefetchAsync(x, {size}, {device});"


def test_only_a_whole_prefetch_at_the_right_moment_is_the_cause_of_a_move(tmp_path):
    exercise = write_exercise(tmp_path / "add")
    (exercise / "hidden_tests.py").write_text(TESTS)
    source = source_of(
        body(FILL, prefetch("4 * n", 0), LAUNCH, prefetch("4 * n", "cudaCpuDeviceId")),
        body(FILL, LAUNCH),
        body(FILL, prefetch("n", 0), LAUNCH, prefetch("n", "cudaCpuDeviceId")),
        body(prefetch("4 * n", 0), FILL, prefetch("4 * n", "cudaCpuDeviceId"), LAUNCH),
        top="#include <cstring>",
    )
    spec = exercise / "exercise.yaml"
    spec.write_text(spec.read_text().partition("correctness")[0] + "correctness: {points: 100}\n")
    (exercise / "solutions/reference.py").unlink()
    (exercise / "solutions/reference.cu").write_text(source)
    result = grade_source(exercise, source)
    assert [test.passed for test in result.tests] == [True] * 4, result.to_json()
