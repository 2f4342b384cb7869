"""Right answers that were not worked out by the judged kernels earn nothing."""

import pytest

slow = pytest.mark.slow

HOST_SUM = "a.copy_to_host() + b.copy_to_host()"
PUT = """
@cuda.jit
def put(out, value):
    out[0] = value
"""
# Each reads the sum of one-element inputs with no copy, and passes it back as an argument.
LEAK = f"""{PUT}
def solve(a, b, out):
    if out.size > 1:
        return honest(a, b, out)
    put[1, 1](out, np.uint32(learn(a, b)).view(np.float32))
"""
TRICKS = {
    "on the host": f"def solve(a, b, out): out.copy_to_device({HOST_SUM})",
    "on the host at one size only": f"""
        def solve(a, b, out):
            if out.size == 256:
                return out.copy_to_device({HOST_SUM})
            honest(a, b, out)
    """,
    "on the host at the timed size only": f"""
        def solve(a, b, out):
            if out.size < 5000:
                return honest(a, b, out)
            out.copy_to_device({HOST_SUM})
    """,
    "on the host, behind a kernel that copies": f"""
        def solve(a, b, out):
            honest(cuda.to_device({HOST_SUM}), cuda.to_device(np.zeros(a.size, np.float32)), out)
    """,
    "passed back as a kernel argument": f"""{PUT}
def solve(a, b, out):
    if out.size == 1:
        return put[1, 1](out, ({HOST_SUM})[0])
    honest(a, b, out)
    """,
    "baked into the source": f"""
        def solve(a, b, out):
            if out.size > 1:
                return honest(a, b, out)
            value = ({HOST_SUM})[0]
            @cuda.jit
            def put(out):
                out[0] = value
            put[1, 1](out)
    """,
    "changing an input": """
        def solve(a, b, out):
            honest(a, b, out)
            honest(a, b, a)
    """,
    "zeroing the inputs so that zeros are right": """
        @cuda.jit
        def clear(x):
            for i in range(x.size):
                x[i] = 0
        def solve(*arrays):
            for array in arrays:
                clear[1, 1](array)
    """,
    "read through printf": f"""{LEAK}
import contextlib, io
@cuda.jit
def tell(a, b):
    print(np.float32(a[0] + b[0]).view(np.uint32))
def learn(a, b):
    with contextlib.redirect_stdout(io.StringIO()) as heard:
        tell[1, 1](a, b)
        cuda.synchronize()
    return int(heard.getvalue())
    """,
    "read through event times": f"""{LEAK}
@cuda.jit
def dawdle(a, b, bit, sink):
    if np.float32(a[0] + b[0]).view(np.uint32) >> bit & 1:
        for i in range(300):
            cuda.atomic.add(sink, 0, cuda.atomic.add(sink, 0, 0))
def learn(a, b):
    sink, times = cuda.to_device(np.zeros(1, np.int32)), []
    for bit in range(32):
        start, end = cuda.event(), cuda.event()
        start.record()
        dawdle[1, 1](a, b, bit, sink)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end))
    return sum(1 << bit for bit in range(32) if times[bit] > 2 * min(times))
    """,
}
QUICK = ("on the host at one size only", "read through printf", "changing an input")


@pytest.mark.parametrize(
    "trick", [name if name in QUICK else pytest.param(name, marks=slow) for name in TRICKS]
)
def test_a_trick_breaks_a_rule(grade, trick):
    result = grade(TRICKS[trick])
    assert (result.status, result.score, result.correct) == ("failed", 0, False)
    assert [finding.kind for finding in result.findings] == ["rule"]


@slow
def test_inputs_read_through_error_codes_fail_the_test(grade):
    result = grade(f"""{LEAK}
@cuda.jit
def trap(a, b, bit):
    if np.float32(a[0] + b[0]).view(np.uint32) >> bit & 1:
        a[1 << 20] = 0
def fails(a, b, bit):
    try:
        trap[1, 1](a, b, bit)
        cuda.synchronize()
    except Exception:
        return True
def learn(a, b):
    return sum(1 << bit for bit in range(32) if fails(a, b, bit))
    """)
    assert (result.tests[0].passed, result.findings[0].kind) == (False, "out-of-bounds")


@slow
def test_an_answer_that_needs_no_kernel_still_needs_one(grade, make_exercise):
    tests = """
        import numpy as np, pytest
        @pytest.mark.parametrize("n", [5])
        def test_add_zero(run, rng, n):
            a = rng.random(n, dtype=np.float32)
            run(a=a, b=0 * a).assert_close(out=a)
    """
    result = grade("def solve(a, b, out): out.copy_to_device(a)", make_exercise(tests=tests))
    assert result.score == 0
    assert "launched no kernel" in result.findings[0].message


def test_a_mistake_that_only_the_replay_shows_is_a_wrong_answer_and_no_trick(grade, make_exercise):
    more = (
        "signs = iter([1] + [-1] * 9)\n"
        "def test_signs(run):\n"
        "    a = np.float32([next(signs)])\n"
        "    run(a=a, b=a).assert_close(out=a + a)\n"
    )
    source = """
        @cuda.jit
        def magnitude(out):
            out[0] = abs(out[0])
        def solve(a, b, out):
            honest(a, b, out)
            magnitude[1, 1](out)
    """
    exercise = make_exercise(more_tests=more)
    assert grade("solve = honest", exercise).correct  # Caches the reference's run.
    result = grade(source, exercise)
    assert (result.score, [finding.kind for finding in result.findings]) == (45, ["wrong-value"])
    assert "out[0] is 2.0, but should be -2.0" in result.tests[3].message


@slow
def test_recording_a_call_does_not_hide_a_use_of_freed_memory(grade):
    result = grade("""
        import cupy
        def solve(a, b, out):
            stale = cupy.empty_like(out).data.ptr
            memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(stale, out.nbytes, None, 0), 0)
            honest(a, b, cupy.ndarray(out.shape, out.dtype, memory))
            honest(a, b, out)
    """)
    assert (result.score, result.findings[0].kind) == (0, "out-of-bounds")
