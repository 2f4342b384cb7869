"""A spec with bfloat16, from its tests to each language."""

import re
import sys

import numpy as np
import pytest

import warpgrade
from warpgrade.authoring.verify.checks import verify_exercise
from warpgrade.authoring.verify.verification import Options
from warpgrade.exercise.catalogue import open_exercise
from warpgrade.exercise.spec import effective_tolerance
from warpgrade.exercise.starters import cpp_starter
from warpgrade.judge.harness.answer import Allowance, compare

ml_dtypes = pytest.importorskip("ml_dtypes", reason="a host's own packages may lack it")

SPEC = """\
format: 1
title: Scale
arguments:
  factor: {dtype: bfloat16}
  x: {dtype: bfloat16, shape: [n]}
  out: {dtype: bfloat16, shape: [n], role: output}
correctness: {points: 100}
"""
TESTS = """\
import numpy as np


def test_scale(run, rng):
    x = rng.standard_normal(300).astype("bfloat16")
    run(factor=1.75, x=x).assert_close(out=1.75 * x.astype(np.float64))
"""
NUMBA = """\
from numba import cuda


@cuda.jit
def scale(factor, x, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = factor * x[i]


def solve(factor, x, out):
    scale[(out.size + 127) // 128, 128](factor, x, out)
"""
KERNEL = """\
#include <cuda_bf16.h>

extern "C" __global__
void scale(__nv_bfloat16 factor, const __nv_bfloat16* x, __nv_bfloat16* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = factor * x[i];
}
"""
CUPY = f'''\
import cupy as cp

scale = cp.RawKernel("""{KERNEL}""", "scale")


def solve(factor, x, out):
    scale(((out.size + 127) // 128,), (128,), (factor, x, out, cp.int32(out.size)))
'''
ELEMENTWISE = """\
import cupy as cp

solve_with = cp.ElementwiseKernel("T factor, T x", "T out", "out = factor * x")


def solve(factor, x, out):
    solve_with(factor, x, out)
"""
CUDA = f"""{KERNEL}
void solve(__nv_bfloat16 factor, const __nv_bfloat16* x, __nv_bfloat16* out, int n) {{
    scale<<<(n + 127) / 128, 128>>>(factor, x, out, n);
}}
"""
TRITON = """\
import triton
import triton.language as tl


@triton.jit
def scale(factor, x, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, factor * tl.load(x + i, mask=i < n, other=0), mask=i < n)


def solve(factor, x, out):
    scale[(triton.cdiv(out.numel(), 128),)](factor, x, out, out.numel(), BLOCK=128)
"""
RETURNING = """\
import numpy as np
from numba import cuda


@cuda.jit
def double(x, out):
    out[cuda.grid(1)] = x[cuda.grid(1)] + x[cuda.grid(1)]


def solve(x):
    on_device = cuda.to_device(x.view(np.uint16)).view(x.dtype)
    out = cuda.device_array_like(x)
    double[1, x.size](on_device, out)
    return RESULT
"""


@pytest.fixture
def exercise(tmp_path):
    (tmp_path / "scale/solutions").mkdir(parents=True)
    (tmp_path / "scale/exercise.yaml").write_text(SPEC)
    (tmp_path / "scale/hidden_tests.py").write_text(TESTS)
    (tmp_path / "scale/solutions/reference.py").write_text(NUMBA)
    return tmp_path / "scale"


@pytest.fixture
def grade(exercise):
    def grade(source, name="mine.py"):
        (path := exercise.parent / name).write_text(source)
        return warpgrade.grade(exercise, path, device="virtual", sandbox="local", seed=7)

    return grade


@pytest.mark.slow
@pytest.mark.parametrize(
    "source, name, toolchain",
    [
        pytest.param(NUMBA, "mine.py", None, id="numba"),
        pytest.param(CUPY, "mine.py", None, id="cupy"),
        pytest.param(ELEMENTWISE, "mine.py", None, id="elementwise"),
        pytest.param(CUDA, "mine.cu", "cuda_toolchain", id="cuda"),
        pytest.param(TRITON, "mine.py", "triton_environment", id="triton"),
    ],
)
def test_each_language_earns_full_marks(grade, request, source, name, toolchain):
    if toolchain:
        request.getfixturevalue(toolchain)
    result = grade(source, name)
    assert result.score == 100, result.to_json()


@pytest.mark.slow
def test_cpp_gets_a_starter_that_compiles_and_is_shown_the_signature(
    exercise, grade, cuda_toolchain
):
    result = grade(cpp_starter(open_exercise(exercise).spec), "mine.cu")
    assert "Nothing was written to out" in result.tests[0].message
    result = grade("void solve(float factor, const float* x, float* out, int n) {}", "mine.cu")
    assert "const __nv_bfloat16* x" in result.findings[0].message


@pytest.mark.slow
@pytest.mark.parametrize(
    "wrong, words",
    [
        ("factor * x[out.size - 1 - i]", "revers"),
        ("factor * x[i] * 3", "constant factor of 3."),
        ("factor / (x[i] - x[i])", "An infinity first arose here"),
    ],
)
def test_a_wrong_value_is_explained_at_its_line(grade, wrong, words):
    result = grade(NUMBA.replace("factor * x[i]", wrong))
    (finding,) = (it for it in result.findings if it.kind == "wrong-value")
    assert (finding.line, words in finding.message) == (8, True), finding.message
    assert re.search(r"read x\[\d+\] = -?\d\.\d", finding.message), finding.message


@pytest.mark.slow
@pytest.mark.parametrize(
    "returned, expected",
    [("out", "x + x"), ("out.view(np.uint16).copy_to_host().view(x.dtype)[3]", "x[3] + x[3]")],
)
def test_it_may_be_on_the_host_and_be_returned(exercise, grade, returned, expected):
    spec = "format: 1\ntitle: Double\nreturns: true\ncorrectness: {points: 100}\n"
    spec += "arguments: {x: {dtype: bfloat16, shape: [n], memory: host}}\n"
    test = "def test_it(run, rng):\n    x = rng.random(32).astype('bfloat16')\n"
    test += f"    run(x=x).assert_returns({expected})\n"
    source = RETURNING.replace("RESULT", returned)
    (exercise / "exercise.yaml").write_text(spec)
    (exercise / "hidden_tests.py").write_text(test)
    (exercise / "solutions/reference.py").write_text(source)
    result = grade(source)
    assert result.score == 100, result.to_json()
    result = grade(source.replace("x.view(np.uint16)", "x"))
    assert "array.view(np.uint16)" in result.findings[0].message


@pytest.mark.slow
@pytest.mark.parametrize("returned", ["out", "out.cpu()"])
def test_a_tensor_may_be_returned(exercise, grade, triton_environment, returned):
    spec = "format: 1\ntitle: Same\nreturns: true\ncorrectness: {points: 100}\n"
    spec += "arguments: {x: {dtype: bfloat16, shape: [n]}}\n"
    test = "def test_it(run, rng):\n    x = rng.random(32).astype('bfloat16')\n"
    source = TRITON.replace("solve(factor, x, out):", "solve(x):\n    factor, out = 1.0, x.clone()")
    source += f"    return {returned}\n"
    (exercise / "exercise.yaml").write_text(spec)
    (exercise / "hidden_tests.py").write_text(f"{test}    run(x=x).assert_returns(x)\n")
    (exercise / "solutions/reference.py").write_text(source)
    result = grade(source)
    assert result.score == 100, result.to_json()


@pytest.mark.slow
def test_verify_objects_to_a_tolerance_that_lets_anything_pass(exercise):
    def said():
        verification = verify_exercise(exercise, Options(mutants=0))
        return " ".join(message.text for message in verification.messages)

    assert "The tests refuse zeros and a copy of an input." in said()
    (exercise / "exercise.yaml").write_text(SPEC.replace("points: 100", "points: 100, atol: 99"))
    assert "The tests pass when out is all zeros" in said()


def test_the_default_tolerance_allows_two_steps_and_no_more():
    tolerance = effective_tolerance("bfloat16")
    got = np.array([1, 1 + 2 / 128, 1 + 3 / 128, np.nan], ml_dtypes.bfloat16)
    for wanted in (np.ones(4), np.ones(4, int), np.ones(4, np.float16), np.ones_like(got)):
        mismatch = compare("out", got, wanted, Allowance(tolerance.rtol, tolerance.atol))
        assert mismatch.wrong.tolist() == [False, False, True, True]


def test_a_host_without_ml_dtypes_gives_no_score(grade, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    result = grade(NUMBA)
    assert (result.score, "needs the package ml_dtypes" in result.error) == (None, True)
