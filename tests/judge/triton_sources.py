"""Grades small submissions in Triton."""

import textwrap

import warpgrade

KERNELS = """\
import numpy as np
import torch
import triton
import triton.language as tl

@triton.jit
def add(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(a + i, mask=i < n) + tl.load(b + i, mask=i < n), mask=i < n)

@triton.jit
def empty(out):
    pass

def honest(a, b, out, kernel=add):
    kernel[(triton.cdiv(len(out), 256),)](a, b, out, len(out), 256)

def idle(out):
    empty[(1,)](out)

def tuned(kernel, blocks=(128, 256), hook=None, **options):
    configs = [triton.Config({"BLOCK": block}, pre_hook=hook) for block in blocks]
    tuner = triton.autotune(configs, key=["n"], **options)(kernel)
    def launch(a, b, out):
        tuner[lambda meta: (triton.cdiv(len(out), meta["BLOCK"]),)](a, b, out, len(out))
        return tuner.best_config.kwargs["BLOCK"]
    return launch
"""
OPTIONS = {"device": "virtual", "sandbox": "local", "seed": 7}


def grade_triton(exercise, source, **options):
    """`source` can use all that `KERNELS` defines."""
    path = exercise.with_name("mine.py")
    path.write_text(KERNELS + textwrap.dedent(source))
    return warpgrade.grade(exercise, path, **OPTIONS | options)


def one_test_each(count, n=300):
    """Tests for a submission that behaves in another way in each. A test is told by its length."""
    return f"""
        import numpy as np
        import pytest

        @pytest.mark.parametrize("n", range({n}, {n + count}))
        def test_add(run, rng, n):
            a, b = rng.random((2, n), dtype=np.float32)
            run(a=a, b=b).assert_close(out=a + b)
    """
