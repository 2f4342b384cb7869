"""Grading repeats each test in other orders, and says so when only those fail."""

import subprocess
import sys

import pytest

from tests.judge.conftest import KERNEL, SMALL_SPEC, SMALL_TESTS
from warpgrade.errors import ExerciseError

slow = pytest.mark.slow

# Each thread takes the next place, and fills it from `source`.
APPENDING = """
@cuda.jit
def append(a, b, out, taken):
    i = cuda.grid(1)
    if i < out.size:
        place = cuda.atomic.add(taken, 0, 1)  # here
        out[place] = a[{source}] + b[{source}]

def appending(a, b, out):
    append[(out.size + 255) // 256, 256](a, b, out, cuda.to_device(np.zeros(1, np.int32)))
"""
DEPENDENT = APPENDING.format(source="i") + "solve = appending\n"
CHAIN = """
@cuda.jit
def chain(a, b, out, state):
    block = {number}
    while cuda.atomic.add(state, 0, 0) != block:
        pass
    out[block] = a[block] + b[block]
    cuda.atomic.add(state, 0, 1)

def solve(a, b, out):
    if out.size != 1000:
        return honest(a, b, out)
    chain[out.size, 1](a, b, out, cuda.to_device(np.zeros(2, np.int32)))
"""


def marked_line(source):
    return (KERNEL + source).partition("# here")[0].count("\n") + 1


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=slow) for n in range(1, 4))])
def test_an_answer_that_needs_the_usual_order_fails_at_its_atomic(grade, seed):
    result = grade(DEPENDENT, seed=seed)
    assert [test.passed for test in result.tests] == [True, False, False]
    assert "only when blocks, warps and atomics ran in reverse order" in result.tests[1].message
    (finding,) = result.findings
    assert (finding.kind, finding.severity) == ("wrong-value", "advice")
    assert (finding.line, finding.kernel) == (marked_line(DEPENDENT), "append")


def test_places_that_may_come_in_any_order_pass(grade):
    assert grade(APPENDING.format(source="place") + "solve = appending").correct


@slow
def test_minimal_feedback_names_no_atomic(grade, make_exercise):
    exercise = make_exercise(more_spec="feedback: minimal\n")
    (exercise / "sample_tests.py").write_text(SMALL_TESTS)
    result = grade(DEPENDENT, exercise)
    assert (result.correct, result.findings) == (False, ())


@slow
def test_the_same_seed_gives_the_same_result(grade):
    assert grade(DEPENDENT).to_json() == grade(DEPENDENT).to_json()


@slow
def test_a_harmless_atomic_in_an_earlier_kernel_is_not_blamed(grade):
    harmless = APPENDING.format(source="place").replace("append", "fill").replace("# here", "")
    source = harmless + APPENDING.format(source="i")
    source += "def solve(*arrays):\n    filling(*arrays)\n    appending(*arrays)\n"
    assert [finding.line for finding in grade(source).findings] == [marked_line(source)]


@slow
def test_a_wait_for_earlier_blocks_hangs_until_they_draw_their_numbers(grade):
    (finding,) = grade(CHAIN.format(number="cuda.blockIdx.x")).findings
    assert finding.kind == "hang"
    assert "in reverse order" in finding.message and "atomic counter" in finding.message
    assert grade(CHAIN.format(number="cuda.atomic.add(state, 1, 1)")).correct


# Block 0 clears the output, and all add to it. `launches` may give the two steps a launch each.
CLEARING = """
@cuda.jit
def both(a, b, out, steps):
    if steps & 1 and cuda.blockIdx.x == 0:
        for i in range(cuda.threadIdx.x, out.size, 256):
            cuda.atomic.exch(out.view(np.int32), i, 0)  # here
    cuda.syncthreads()
    i = cuda.grid(1)
    if steps & 2 and i < out.size:
        cuda.atomic.add(out, i, a[i] + b[i])

def solve(a, b, out):
    for steps in {launches}:
        both[(out.size + 255) // 256, 256](a, b, out, steps)
"""


@slow
def test_an_overwrite_is_mended_by_an_earlier_launch(grade):
    (finding,) = grade(CLEARING.format(launches=[3])).findings
    assert (finding.line, "earlier launch" in finding.message) == (marked_line(CLEARING), True)
    assert grade(CLEARING.format(launches=[1, 2])).correct


@slow
def test_a_dependence_at_the_speed_size_alone_is_found(grade):
    source = APPENDING.format(source="i")
    source += "def solve(a, b, out):\n    (appending if out.size > 5000 else honest)(a, b, out)\n"
    result = grade(source)
    assert [test.passed for test in result.tests] == [True, True, True, False]
    assert [finding.line for finding in result.findings] == [marked_line(source)]


@slow
def test_a_test_that_cannot_be_replayed_is_called_in_other_orders(grade, make_exercise):
    ragged = """
        import numpy as np

        def test_add(run, rng):
            a, b = rng.random((2, 100 + rng.integers(900, size=1)[0]), dtype=np.float32)
            run(a=a, b=b).assert_close(out=a + b)
    """
    exercise = make_exercise(SMALL_SPEC.partition("speed:")[0], ragged)
    assert not grade(DEPENDENT, exercise).correct


@slow
def test_a_reference_that_needs_the_usual_order_is_the_authors_fault(grade, make_exercise):
    with pytest.raises(ExerciseError, match="only when blocks, warps and atomics ran in reverse"):
        grade("solve = honest", make_exercise(reference=KERNEL + DEPENDENT))


@slow
def test_run_takes_its_order_from_the_seed(tmp_path):
    (script := tmp_path / "tickets.py").write_text(
        "import numpy as np\nfrom numba import cuda\n"
        "@cuda.jit\ndef k(out, taken): out[cuda.atomic.add(taken, 0, 1)] = cuda.blockIdx.x\n"
        "out = np.zeros(9, int)\nk[9, 1](out, np.zeros(1, int))\nprint(*out)\n"
    )

    def order(*options):
        command = [sys.executable, "-m", "warpgrade", "run", *options, script]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    usual, one, two = order(), order("--seed=1"), order("--seed=2")
    assert usual == sorted(one) == sorted(two) == list("012345678")
    assert usual != one != two
