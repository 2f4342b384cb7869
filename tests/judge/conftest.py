import dataclasses
import shutil
import textwrap

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.session.processes import Setup

SMALL_SPEC = """\
format: 1
title: Add two vectors
arguments:
  a:   {dtype: float32, shape: [n]}
  b:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [n], role: output}
correctness: {points: 60, rtol: 0, atol: 0}
speed:
  size: {virtual: {n: 20_000}, cuda: {n: 30_000}}
  tiers: [{within: 1.5, points: 40}]
"""
SMALL_TESTS = """\
import numpy as np
import pytest

@pytest.mark.parametrize("n", [1, 256, 1000])
def test_add(run, rng, n):
    a, b = rng.random((2, n), dtype=np.float32)
    run(a=a, b=b).assert_close(out=a + b)
"""
KERNEL = """\
import numpy as np
from numba import cuda

@cuda.jit
def add(a, b, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = a[i] + b[i]

def honest(a, b, out):
    add[(out.size + 255) // 256, 256](a, b, out)
"""


@pytest.fixture
def make_exercise(tmp_path):
    """A small vector-add in a folder of its own, with any of its files replaced or extended."""

    def make(spec=SMALL_SPEC, tests=SMALL_TESTS, reference=None, more_spec="", more_tests=""):
        folder = tmp_path / "small"
        (folder / "solutions").mkdir(parents=True, exist_ok=True)
        (folder / "exercise.yaml").write_text(textwrap.dedent(spec) + more_spec)
        (folder / "hidden_tests.py").write_text(textwrap.dedent(tests) + more_tests)
        shutil.copy(find_exercise("vector-add").reference, folder / "solutions")
        if reference:
            (folder / "solutions/reference.py").write_text(textwrap.dedent(reference))
        return folder

    return make


@pytest.fixture
def replace_card(monkeypatch):
    """Gives the session that should have had the card a virtual GPU, opened with these changes."""

    def replace(**changes):
        def setup_of(*arguments):
            setup = original(*arguments)
            if setup.request.kind == "virtual":
                return setup
            request = dataclasses.replace(setup.request, kind="virtual", **changes)
            return dataclasses.replace(setup, request=request)

        original = Setup.of
        monkeypatch.setattr(Setup, "of", setup_of)

    return replace


@pytest.fixture
def grade(tmp_path, make_exercise):
    """Grades source text, which can use the kernel `add` and its launch `honest`."""

    def grade_source(source, exercise=None, **options):
        path = tmp_path / "mine.py"
        path.write_text(KERNEL + textwrap.dedent(source))
        options = {"device": "virtual", "sandbox": "local", "seed": 7} | options
        return warpgrade.grade(exercise or make_exercise(), path, **options)

    return grade_source


@pytest.fixture
def grade_file(tmp_path_factory):
    """Grades files that are given as text by their names."""

    def grade_texts(exercise, files, **options):
        folder = tmp_path_factory.mktemp("handed-in")
        for name, text in files.items():
            (folder / name).write_text(textwrap.dedent(text))
        options = {"device": "virtual", "sandbox": "local", "seed": 7} | options
        return warpgrade.grade(exercise, folder, **options)

    return grade_texts
