"""A library may fill and copy for a submission, but not do its work."""

import pytest

from warpgrade.protocol.library_mark import LIBRARY_MARK

slow = pytest.mark.slow

CUPY = "import cupy\ndef solve({}):\n    {}"
NUMBA = "def solve({}):\n    {}"
ADD, SQUARE, SUM = "a, b, out", "a, out", "x, out"
MARKED = f'__device__ char {LIBRARY_MARK}; extern "C" __global__ void k() {{}}'
ROUTINES = {
    "a ufunc": ("vector-add", CUPY.format(ADD, "cupy.add(a, b, out=out)")),
    "an operator behind a decoy": (
        "vector-add",
        CUPY.format(ADD, "add[1, 1](a, b, out); out[...] = a + b"),
    ),
    "at the timed size only": (
        "vector-add",
        CUPY.format(ADD, "honest(a, b, out) if a.size < 10**5 else cupy.add(a, b, out=out)"),
    ),
    "sum": ("reduce-sum", CUPY.format(SUM, "x.sum(out=out, keepdims=True)")),
    "a ReductionKernel": (
        "reduce-sum",
        CUPY.format(
            SUM,
            "cupy.ReductionKernel('T x', 'T y', 'x', 'a + b', 'y = a', '0', 'mine')"
            "(x, out, keepdims=True)",
        ),
    ),
    "cuda.reduce": ("reduce-sum", NUMBA.format(SUM, "cuda.reduce(lambda a, b: a + b)(x, res=out)")),
    "a transposing copy": ("transpose", CUPY.format(SQUARE, "out[...] = a.T")),
    "a copy into a transposed view": ("transpose", CUPY.format(SQUARE, "out.T[...] = a")),
    "Numba's transpose": (
        "transpose",
        "from numba.cuda.kernels import transpose\ndef solve(a, out): transpose.transpose(a, out)",
    ),
    "a module that is marked as a library's, whatever its kernels' names": (
        "vector-add",
        CUPY.format(ADD, f"cupy.RawKernel({MARKED!r}, 'k')((1,), (1,), ()); honest(a, b, out)"),
    ),
    "bincount": (
        "histogram",
        CUPY.format("values, counts", "counts[...] = cupy.bincount(values, minlength=256)"),
    ),
}
QUICK = ("a ufunc", "cuda.reduce")


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=slow) for name in ROUTINES]
)
def test_a_routine_breaks_a_rule_at_the_line_that_calls_it(grade, name):
    exercise, source = ROUTINES[name]
    result = grade(source, exercise)
    (finding,) = result.findings
    assert (result.score, finding.kind) == (0, "rule")
    assert "a library's kernel" in finding.message
    assert finding.line == 12 + source.count("\n")


@slow
def test_copies_alone_are_no_kernel(grade, make_exercise):
    tests = """
        import numpy as np, pytest
        @pytest.mark.parametrize("n", [5])
        def test_add_zero(run, rng, n):
            a = rng.random(n, dtype=np.float32)
            run(a=a, b=0 * a).assert_close(out=a)
    """
    result = grade(CUPY.format(ADD, "out[::-1] = a[::-1]"), make_exercise(tests=tests))
    assert result.score == 0
    assert "no kernel of yours" in result.findings[0].message


@slow
def test_a_trial_at_the_top_level_may_use_any_routine(grade):
    result = grade("""
        import cupy
        solve = honest
        x, y = cupy.random.rand(2, 8, dtype=cupy.float32)
        solve(x, y, total := cupy.empty_like(x))
        print(bool((total == x + y).all()), float(x @ y) > 0)
    """)
    assert (result.status, result.printed) == ("passed", "True True\n")


@slow
def test_an_exercise_may_allow_them(grade, make_exercise):
    exercise = make_exercise(more_spec="library_routines: true")
    assert grade(ROUTINES["a ufunc"][1], exercise).status == "passed"


@slow
@pytest.mark.parametrize(
    "source",
    [
        """
        import cupy
        source = '''extern "C" __global__ void cupy_add(float* a, float* b, float* out, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
            if (i < n) out[i] = a[i] + b[i];
        }'''
        own = cupy.RawKernel(source, "cupy_add")
        def solve(a, b, out):
            padded = cupy.ones((3, a.size + 5), cupy.float32)
            padded[:2, : a.size] = a.astype(cupy.float64)
            own((a.size // 64 + 1,), (64,), (padded[1], b, padded[2], np.int32(a.size)))
            out[...] = padded[2, : a.size]
        """,
        """
        import cupy
        solve = cupy.ElementwiseKernel("T a, T b", "T out", "out = a + b", "plus")
        solve = (lambda kernel: lambda a, b, out: kernel(a, b, out))(solve)
        """,
        """
        from numba import vectorize
        @vectorize(["float32(float32, float32)"], target="cuda")
        def plus(a, b): return a + b
        def solve(a, b, out):
            out[:] = 0
            plus(a, b, out=out)
        """,
    ],
    ids=["fills and copies", "ElementwiseKernel", "vectorize"],
)
def test_housekeeping_and_kernels_with_the_students_own_body_are_legal(grade, source):
    result = grade(source)
    assert result.correct, result.to_json()
