"""Which Python submissions are Triton's, and each form in which one may be handed in."""

import json
import shutil
import subprocess
import sys

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.report.html.page import render_page
from warpgrade.runner.frontends.availability import language_of

ADD = find_exercise("vector-add")
RIGHT = (ADD.solutions / "good_triton.py").read_text()
KERNEL, _, SOLVE = RIGHT.partition("def solve")
SOLVE = f"def solve{SOLVE}"
UNMASKED = KERNEL.replace("tl.load(a + i, mask=inside)", "tl.load(a + i)")
OPTIONS = {"device": "virtual", "sandbox": "local", "seed": 1}


@pytest.mark.parametrize(
    "main, others, language",
    [
        ("import triton.language as tl", {}, "triton"),
        ("def solve(): import torch", {}, "triton"),
        ("import torch, numba", {}, "numba"),
        ("import triton, cupy", {}, "cupy"),
        ("import numba\nARRAYS = 'torch'", {}, "triton"),
        ("import triton\nARRAYS = 'numba'", {}, "numba"),
        ("# import triton", {}, "numba"),
        ("import a", {"a.py": "from ops.b import add", "ops/b.py": "import triton"}, "triton"),
        ("import torch, kernels", {"kernels.py": "import numba"}, "numba"),
        ("import torch, kernels", {"kernels.py": "import cupy"}, "cupy"),
        ("import kernels", {"kernels.py": "import numba", "check.py": "import torch"}, "numba"),
        ("import triton, old", {"old.py": "import numba"}, "triton"),
        ("import torch", {"old.py": "import cupy", "older.py": "import numba"}, "triton"),
        ("import triton", {"data.py": "#" * 2**19}, "triton"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_the_language_follows_what_the_main_file_leads_to(main, others, language):
    assert language_of({"mine.py": main, **others}, "mine.py").name == language


@pytest.mark.slow
def test_a_zip_may_hold_helpers_and_an_answer_in_another_language(tmp_path, triton_environment):
    (folder := tmp_path / "work/ops").mkdir(parents=True)
    (folder / "kernels.py").write_text(UNMASKED)
    (folder.parent / "mine.py").write_text(f"from ops.kernels import *\n{SOLVE}")
    (folder.parent / "first_try.py").write_text("import cupy")
    archive = shutil.make_archive(tmp_path / "work", "zip", folder.parent)
    result = warpgrade.grade(ADD.id, archive, **OPTIONS)
    first = result.findings[0]
    assert (result.language, first.kind, first.file) == (
        "triton",
        "out-of-bounds",
        "ops/kernels.py",
    )
    assert f'data-line="{first.line}"' in render_page(result, framed=False)

    (folder / "kernels.py").write_text(KERNEL)
    assert warpgrade.grade(ADD.id, folder.parent, **OPTIONS).status == "passed"


@pytest.mark.slow
def test_a_notebook_is_graded_by_its_last_kernel(tmp_path, triton_environment):
    cells = [
        "!pip install triton\nimport torch\nimport matplotlib.pyplot as plt",
        UNMASKED,
        f"%%time\n{KERNEL}",
        SOLVE,
        "a, b, out = torch.rand(3, 1000, device='cuda')\nsolve(a, b, out)\n"
        "assert torch.allclose(out, a + b)\nplt.plot(out.cpu())",
    ]
    notebook = {"cells": [{"cell_type": "code", "source": cell} for cell in cells]}
    (path := tmp_path / "lab.ipynb").write_text(json.dumps(notebook))
    result = warpgrade.grade(ADD.id, path, **OPTIONS)
    assert (result.language, result.status) == ("triton", "passed"), result.to_json()


@pytest.mark.slow
def test_without_triton_only_a_file_that_needs_it_goes_ungraded(tmp_path, monkeypatch):
    def graded(text):
        (path := tmp_path / "mine.py").write_text(text)
        command = [sys.executable, "-m", "warpgrade", "grade", ADD.id, path, "--device=virtual"]
        return subprocess.run(command, capture_output=True, text=True)

    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path / "none"))
    checked_by_hand = f"{ADD.reference.read_text()}\nif __name__ == '__main__':\n    import torch\n"
    assert graded(checked_by_hand).returncode == 0
    for text in (RIGHT, f"try:\n    import triton\nexcept ImportError:\n    pass\n{SOLVE}"):
        ran = graded(text)
        assert ran.returncode == 3 and "`warpgrade install triton`" in ran.stderr
