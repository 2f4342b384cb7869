"""The line, the thread and the inputs behind a wrong value, through each language's compiler.

Each mistake is written as `{{wrong|mended}}`. A submission holds both forms, and runs the wrong one
in the first test and the mended one in the second, so one grading also proves the repair.
"""

import re
import textwrap

import pytest

import warpgrade
from warpgrade.result import evidence_of

SPEC = """\
format: 1
title: Softmax
arguments:
  x:   {dtype: float32, shape: [rows, cols]}
  out: {dtype: float32, shape: [rows, cols], role: output}
correctness: {points: 10, rtol: 1e-4, atol: 1e-7}
"""
TESTS = """\
import numpy as np
import pytest

@pytest.mark.parametrize("rows", [40, 41])
def test_softmax(run, rng, rows):
    x = 100 + rng.standard_normal((rows, 40), dtype=np.float32)
    x[5, 0] = -np.inf
    x[7] -= 1000
    e = np.exp(x.astype(float) - x.max(axis=1, keepdims=True))
    run(x=x).assert_close(out=e / e.sum(axis=1, keepdims=True))
"""
NUMBA = """
@cuda.jit
def softmax@(x, out):
    r = cuda.grid(1)
    if r < x.shape[0]:
        peak, total = float32(-math.inf), float32(0)
        for c in range(x.shape[1]):
            peak = max(peak, x[r, c])
        for c in range(x.shape[1]):
            total += math.exp(x[r, c] - peak)
        for c in range(x.shape[1]):
            out[r, c] = math.exp(x[r, c] - peak) / total
def solve@(x, out):
    softmax@[2, 32](x, out)
"""
CPP = """
__global__ void softmax@(const float* x, float* out, int rows, int cols) {
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r >= rows) return;
    float peak = -INFINITY, total = 0;
    for (int c = 0; c < cols; c++) peak = fmaxf(peak, x[r * cols + c]);
    for (int c = 0; c < cols; c++) total += expf(x[r * cols + c] - peak);
    for (int c = 0; c < cols; c++)
        out[r * cols + c] = expf(x[r * cols + c] - peak) / total;
}
"""
NUMBA_BY_BLOCK = """
@cuda.jit
def sums@(x, peaks, totals):
    r, t = cuda.blockIdx.x, cuda.threadIdx.x
    part = cuda.shared.array(64, float32)
    peak = float32(-math.inf)
    for c in range(x.shape[1]):
        peak = max(peak, x[r, c])
    part[t] = 0
    if t == 37:
        for c in range(x.shape[1]):
            part[t] += math.exp(x[r, c] - peak)
    cuda.syncthreads()
    value = part[t]
    for step in (16, 8, 4, 2, 1):
        value += cuda.shfl_down_sync(0xFFFFFFFF, value, step)
    if t % 32 == 0:
        cuda.atomic.add(totals, r, value)
        cuda.atomic.add(totals, r, 0)
    if t == 0:
        peaks[r] = peak
@cuda.jit
def divide@(x, peaks, totals, out):
    r, c = cuda.blockIdx.x, cuda.threadIdx.x
    out[r, c] = math.exp(x[r, c] - peaks[r]) / totals[r]
def solve@(x, out):
    rows, cols = x.shape
    peaks, totals = cuda.device_array(rows, np.float32), cuda.to_device(np.zeros(rows, np.float32))
    sums@[rows, 64](x, peaks, totals)
    divide@[rows, cols](x, peaks, totals, out)
"""
CPP_BY_WARP = """
__global__ void softmax@(const float* x, float* out, int rows, int cols) {
    int r = blockIdx.x, t = threadIdx.x;
    __shared__ double parts[1];
    __shared__ float done[40];
    double peak = -INFINITY, total = 0;
    for (int c = 0; c < cols; c++) peak = fmax(peak, (double)x[r * cols + c]);
    if (t == 21)
        for (int c = 0; c < cols; c++) total += exp(x[r * cols + c] - peak);
    for (int step = 16; step; step /= 2) total += __shfl_xor_sync(~0u, total, step);
    if (t == 3) parts[0] = total;
    __syncthreads();
    for (int c = t; c < cols; c += 32) done[c] = exp(x[r * cols + c] - peak) / parts[0];
    __syncthreads();
    for (int c = 0; t == 1 && c < cols; c++) out[r * cols + c] = done[c];
}
"""
PYTHON_TOP = "import math\nimport numpy as np\nfrom numba import cuda, float32\n"
NUMBER = r"-?[\d.]+(?:e-\d+)?"


def changed(source, old, wrong):
    """Make the first `old` the mended form of a mistake, and mark its line."""
    assert old in source
    return source.replace(old, f"{{{{{wrong}|{old}}}}}", 1)


def both_forms(source):
    wrong, mended = (re.sub(r"\{\{(.*?)\|(.*?)\}\}", form, source) for form in (r"\1", r"\2"))
    return re.sub(r"(?<=\w)@", "_wrong", wrong) + re.sub(r"(?<=\w)@", "_mended", mended)


def submission(language, source, grid):
    """Its file's name and text. `grid` is the C++ kernels' number of blocks."""
    text = both_forms(source)
    if language == "numba":
        chooser = (
            "def solve(x, out):\n    (solve_wrong if len(x) == 40 else solve_mended)(x, out)\n"
        )
        return "mine.py", PYTHON_TOP + text + chooser
    if language == "cuda":
        return "mine.cu", text + textwrap.dedent(f"""
            void solve(const float* x, float* out, int rows, int cols) {{
                if (rows == 40) softmax_wrong<<<{grid}, 32>>>(x, out, rows, cols);
                else softmax_mended<<<{grid}, 32>>>(x, out, rows, cols);
            }}""")
    return "mine.py", f'SOURCE = r"""\n#include <math.h>\nextern "C" {{{text}}}"""' + (
        textwrap.dedent(f"""
            import cupy as cp, numpy as np
            def solve(x, out):
                rows, cols = x.shape
                kernel = cp.RawKernel(SOURCE, "softmax_wrong" if rows == 40 else "softmax_mended")
                kernel(({grid},), (32,), (x, out, np.int32(rows), np.int32(cols)))
            """)
    )


@pytest.fixture(scope="module")
def exercise(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exercises") / "rows"
    (folder / "solutions").mkdir(parents=True)
    (folder / "exercise.yaml").write_text(SPEC)
    (folder / "hidden_tests.py").write_text(TESTS)
    (folder / "solutions/reference.py").write_text(PYTHON_TOP + re.sub(r"(?<=\w)@", "", NUMBA))
    return folder


@pytest.fixture
def explain(exercise, tmp_path, request):
    """Gives the finding's message, the text of its line, and the result."""

    def grade(language, source, grid="2"):
        if language == "cuda":
            request.getfixturevalue("cuda_toolchain")
        name, text = submission(language, source, grid)
        (tmp_path / name).write_text(text)
        result = warpgrade.grade(exercise, tmp_path / name, device="virtual", seed=3)
        assert [test.passed for test in result.tests] == [False, True], result.to_json()
        (finding,) = result.findings
        assert (finding.kind, finding.severity) == ("wrong-value", "advice")
        print(finding.message)
        return finding.message, text.split("\n")[finding.line - 1], result

    return grade


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.slow) for value in values]


EVERY_LANGUAGE = ["numba", *slow("cupy", "cuda")]


@pytest.mark.parametrize("language", EVERY_LANGUAGE)
def test_the_store_its_thread_and_its_inputs_are_named(explain, language):
    source = changed(NUMBA if language == "numba" else CPP, "/ total", "/ total * (1 + (r > 32))")
    message, line, result = explain(language, source)
    element, first = ("out[33, 0]", "x[33, 0]") if language == "numba" else ("out[1320]", "x[1320]")
    assert "/ total" in line
    assert re.match(f"Thread 1 of block 1 wrote {NUMBER} to {re.escape(element)}, ", message)
    assert re.search(rf"It had read {re.escape(first)} = {NUMBER}, .* and 34 other values", message)
    assert "off by a constant factor of 2." in message
    (*_, store) = evidence_of(result).trace.visits[-1].actions
    assert (store.kind, store.text.partition(" =")[0]) == ("store", element)


@pytest.mark.parametrize("language", slow("numba", "cupy", "cuda"))
def test_an_overflow_is_blamed_where_it_first_happens(explain, language):
    old = "max(peak, x[r, c])" if language == "numba" else "fmaxf(peak, x[r * cols + c])"
    zero = "float32(0)" if language == "numba" else "0"
    message, line, _ = explain(language, changed(NUMBA if language == "numba" else CPP, old, zero))
    assert "total +=" in line
    assert "An infinity first arose here, in thread 0 of block 0" in message
    assert "exp overflows" in message


@pytest.mark.parametrize("language", slow("numba", "cuda"))
def test_zero_over_zero_is_blamed_on_the_division(explain, language):
    old = "-math.inf" if language == "numba" else "-INFINITY"
    message, line, _ = explain(language, changed(NUMBA if language == "numba" else CPP, old, "0"))
    assert "/ total" in line
    assert "A NaN first arose here, in thread 7 of block 0: 0.0 / 0.0 gives nan" in message
    assert "the divisor is zero" in message


@pytest.mark.parametrize("language", slow("numba", "cupy"))
def test_the_start_of_a_maximum_is_not_blamed_but_the_nan_made_of_it(explain, language):
    if language == "numba":
        online = (
            "            new = max(peak, x[r, c])\n"
            "            if {{True|new > -math.inf}}:\n"
            "                total = total * math.exp(peak - new) + math.exp(x[r, c] - new)\n"
            "            peak = new\n"
        )
        source = re.sub(r"(?s) +peak = max.*?- peak\)\n", online, NUMBA, count=1)
    else:
        online = (
            "{ float top = fmaxf(peak, x[r * cols + c]);\n"
            "if ({{true|top > -INFINITY}})\n"
            "total = total * expf(peak - top) + expf(x[r * cols + c] - top);\n"
            "peak = top; }\n"
        )
        source = re.sub(r"(?s)peak = fmaxf.*?- peak\);\n", online, CPP, count=1)
    message, line, _ = explain(language, source)
    assert "total = total *" in line
    assert "A NaN first arose here, in thread 5 of block 0: -inf - (-inf) gives nan" in message


@pytest.mark.parametrize("language", slow("numba", "cuda"))
@pytest.mark.parametrize(
    ("wrong", "says"), [("sqrt(total - 99)", r"sqrt\(-"), ("log(total - total)", "as log does")]
)
def test_a_function_outside_its_range_is_blamed(explain, language, wrong, says):
    lines = (NUMBA if language == "numba" else CPP).split("\n")
    before = next(number for number, line in enumerate(lines) if "out[" in line) - 1
    statement = (
        f"        scale = math.{wrong}" if language == "numba" else f"float scale = {wrong};"
    )
    lines.insert(before, changed(statement, statement.partition("= ")[2].rstrip(";"), "X"))
    source = re.sub(r"\{\{X\|(.*?)\}\}", r"{{\1|1}}", "\n".join(lines))
    message, line, _ = explain(language, source.replace("/ total", "/ total * scale"))
    assert "scale =" in line
    assert re.search(says, message)


@pytest.mark.slow
def test_an_infinity_is_followed_through_kernels_atomics_shuffles_and_shared_memory(explain):
    source = changed(NUMBA_BY_BLOCK, "math.exp(x[r, c] - peak)", "math.exp(x[r, c])")
    message, line, result = explain("numba", source)
    assert "part[t] +=" in line
    assert "in thread 37 of block 0" in message
    assert evidence_of(result).trace.kernel == "sums_wrong"


@pytest.mark.parametrize("language", slow("cupy", "cuda"))
def test_a_double_is_followed_through_shuffles_of_its_halves(explain, language):
    source = changed(CPP_BY_WARP, "exp(x[r * cols + c] - peak);", "exp(9 * x[r * cols + c] + 0.);")
    message, line, _ = explain(language, source, grid="rows")
    assert "total += exp" in line
    assert "in thread 21 of block 0" in message
    assert "float64" in message


@pytest.mark.parametrize("language", slow("cupy", "cuda"))
def test_a_copy_leads_to_the_thread_that_made_the_value(explain, language):
    source = changed(CPP_BY_WARP, "/ parts[0]", "/ parts[0] + (c == 6)")
    message, line, _ = explain(language, source, grid="rows")
    assert "= done[c]" in line
    assert re.match(f"Thread 1 of block 0 wrote {NUMBER} to out.6., which is out.0, 6.", message)
    assert "a copy of done[6], which thread 6 of block 0 wrote at line" in message
    assert re.search(rf"parts\[0\] = {NUMBER} \(written at line", message)


@pytest.mark.slow
def test_too_few_blocks_are_blamed_on_the_launch(explain):
    message, line, _ = explain("numba", changed(NUMBA, "[2, 32]", "[2, 16]"))
    assert "[2, 16]" in line
    assert message.startswith("Nothing wrote out[32, 0], but it should be")
    assert "The edge is left out: nothing is written past the first 32 rows" in message


@pytest.mark.parametrize("language", slow("numba", "cupy", "cuda"))
def test_a_guard_that_is_too_tight_is_blamed_on_the_store(explain, language):
    source = changed(CPP, "r >= rows", "r >= rows - 1")
    if language == "numba":
        source = changed(NUMBA, "r < x.shape[0]", "r < x.shape[0] - 1")
    message, line, result = explain(language, source)
    (text,) = evidence_of(result).sources.values()
    assert "/ total" in line
    assert " - 1" in text.split("\n")[result.findings[0].other_line - 1]
    assert "Nothing wrote out[39, 0]" in message
    assert "Only the edge of out is left out" in message


@pytest.mark.slow
def test_an_output_that_no_launch_is_given(explain):
    source = changed(NUMBA, "32](x, out)", "32](x, cuda.device_array_like(out))")
    message, line, _ = explain("numba", source)
    assert "device_array_like" in line
    assert "No launch is given out." in message


@pytest.mark.slow
def test_a_copy_on_the_device_is_seen_through(explain):
    source = changed(NUMBA, "out[r, c] =", "out[c, r] =").replace(
        "softmax@[2, 32](x, out)",
        "own = cuda.device_array_like(out); softmax@[2, 32](x, own); out.copy_to_device(own)",
    )
    message, line, _ = explain("numba", source)
    assert "out[c, r] =" in line
    assert "The axes are swapped" in message
