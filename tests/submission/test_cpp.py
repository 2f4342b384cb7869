"""CUDA C++ as people hand it in."""

import codecs
import contextlib

import pytest

import warpgrade
from tests.submission.test_reading import notebook, refusal, saved, unzipped, zipped
from warpgrade.findings import Fault
from warpgrade.submission import read_submission

KERNEL = """\
__global__ void add(const float* a, const float* b, float* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = a[i] + b[i];
}
"""
SOLVE = """\
// café \u2013 naïve
void solve(const float* a, const float* b,
           float* out, int n)
{
    add<<<(n + 255) / 256, 256>>>(a, b, out, n);
}
"""
WHOLE = KERNEL + SOLVE
CUPY = 'import cupy\nadd = cupy.RawKernel(open("mine.cu").read(), "add")\n'


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + WHOLE.encode(),
        WHOLE.encode("utf-16"),
        WHOLE.encode("cp1252"),
        WHOLE.replace("\n", "\r\n").encode(),
    ],
    ids=["mark", "utf-16", "windows-1252", "crlf"],
)
def test_any_encoding_reads_as_the_clean_file(tmp_path, data):
    assert read_submission(saved(tmp_path, "mine.cu", data)).files == {"mine.cu": WHOLE}


@pytest.mark.parametrize(
    "name, main",
    [
        ("MINE.CU", "MINE.CU"),
        ("mine.cu.txt", "mine.cu"),
        ("mine.cpp", "mine.cpp.cu"),
        ("mine.cuh", "mine.cuh.cu"),
        ("mine.txt", "mine.txt.cu"),
        ("mine.py", "mine.py.cu"),
    ],
)
def test_cpp_under_any_name_is_a_cu_file(tmp_path, name, main):
    submission = read_submission(saved(tmp_path, name, WHOLE))
    assert (submission.main, submission.files) == (main, {main: WHOLE})


@pytest.mark.parametrize(
    "name, text, main",
    [
        ("mine.cu", "def solve(a): pass\n", "mine.cu.py"),
        ("mine.py", f'SOURCE = """\n{WHOLE}"""\nsolve = (', "mine.py"),
        ("mine.py", "#include <the bias>\nsolve = print\n", "mine.py"),
    ],
)
def test_python_stays_python(tmp_path, name, text, main):
    assert read_submission(saved(tmp_path, name, text)).main == main


@pytest.mark.parametrize(
    "other",
    [
        "void solve(const float*, int);\nint main() { solve(0, 0); if (solve(1)) { } }",
        "// void solve(int n) { }\n/*\nvoid solve(int n) { }\n*/",
        'const char* a = "void solve() {";\nauto b = R"x(\nvoid solve() { })x";',
        "__global__ void solve(float* out) { }",
        "void Grid::solve(int n) { }\nvoid resolve(int n) { }",
        '#include "mine.cu"\nint main() { }',
    ],
    ids=["declared", "comment", "string", "kernel", "other name", "test"],
)
def test_only_a_definition_makes_the_main_file(tmp_path, other):
    files = {"a.cu": other, "mine.cu": WHOLE}
    assert read_submission(zipped(tmp_path, files)).main == "mine.cu"


@pytest.mark.parametrize(
    "files, main",
    [
        ({"mine.cu": WHOLE, "plot.py": "import numpy"}, "mine.cu"),
        ({"mine.cu": WHOLE, "check.py": "import cupy\nlibrary.solve(a)"}, "mine.cu"),
        ({"mine.cu": WHOLE, "expected.py": "def solve(a, b): return a + b"}, "mine.cu"),
        ({"mine.cu": KERNEL, "build.py": "import os"}, "mine.cu"),
        ({"mine.cu": KERNEL, "a.py": CUPY + "def solve(a): ..."}, "a.py"),
        ({"mine.cu": WHOLE, "a.py": CUPY + "def solve(a): ..."}, "a.py"),
        ({"mine.cu": WHOLE, "a.py": CUPY + "if add:\n    solve = add"}, "a.py"),
        ({"mine.cu": KERNEL, "a.py": CUPY}, "a.py"),
        ({"mine.cu": WHOLE, "mine (1).cu": WHOLE, "old.cu.txt": SOLVE}, "mine.cu"),
        ({"all.cu": KERNEL + '#include "solve.cuh"', "solve.cuh": SOLVE}, "all.cu"),
        ({"kernel.cu": KERNEL, "host.cpp": SOLVE}, "host.cpp.cu"),
    ],
)
def test_which_file_is_the_answer(tmp_path, files, main):
    assert read_submission(zipped(tmp_path, files)).main == main


@pytest.mark.parametrize(
    "files, words",
    [
        ({"a.cu": WHOLE, "b.cu": SOLVE}, "More than one file defines solve: a.cu, b.cu"),
        ({"a.cu": KERNEL, "b.cu": ""}, "None of these files defines solve: a.cu, b.cu"),
        ({"a.cuh": KERNEL}, "None of these files defines solve: a.cuh"),
        ({"Makefile": "all:"}, "no CUDA C++ in work.zip"),
    ],
)
def test_a_zip_that_cannot_be_graded_says_why(tmp_path, files, words):
    assert words in refusal(zipped(tmp_path, files))


def test_a_copy_of_a_source_is_left_out_so_that_it_is_not_linked_twice(tmp_path):
    files = {"mine.cu": SOLVE, "add.cu": KERNEL, "add (1).cu": KERNEL}
    assert set(read_submission(zipped(tmp_path, files)).files) == {"mine.cu", "add.cu"}


def test_a_file_brings_only_the_headers_that_are_beside_it(tmp_path):
    names = ("a.cuh", "link.h", "bob.cu", "answers/c.h", "../d.h", "absent.h", "é" * 200 + ".h")
    includes = "".join(f'#include "{name}"\n' for name in names)
    files = {"work/mine.cu": f'{includes}// #include "unused.h"\n{WHOLE}', "d.h": ""}
    files |= {"work/a.cuh": '#include "./b.h"', "work/b.h": '#include "a.cuh"'}
    unzipped(tmp_path, files | {"work/unused.h": "", "work/bob.cu": "", "work/answers/c.h": ""})
    (tmp_path / "work/link.h").symlink_to(tmp_path / "d.h")
    assert set(read_submission(tmp_path / "work/mine.cu").files) == {"mine.cu", "a.cuh", "b.h"}


@pytest.mark.parametrize(
    "magic, main",
    [
        ("%%cuda", "lab-cell-3.cu"),
        ("%%cu --profile", "lab-cell-3.cu"),
        ('%%cuda -c "--optimize 3"', "lab-cell-3.cu"),
        ("%%warpgrade vector-add", "lab-cell-3.cu"),
        ("%%cuda --name add.cu --compile false", "add.cu"),
        ('%%cuda_group_save -g "lab" -n "add.cu"', "add.cu"),
        ("%%writefile /content/add.cu", "add.cu"),
    ],
)
def test_a_cell_is_numbered_as_the_cell_or_as_the_file_that_it_writes(tmp_path, magic, main):
    cells = ("%load_ext nvcc4jupyter", f"{magic}\n{WHOLE}", "!nvcc add.cu", "import matplotlib")
    submission = read_submission(saved(tmp_path, "lab.ipynb", notebook(*cells)))
    assert submission.files == {main: "\n" * ("cell" in main) + WHOLE + "\n"}


def test_the_last_cell_that_defines_solve_counts(tmp_path):
    cells = (f"%%cuda\n{SOLVE}", f"%%cuda\n{WHOLE}", "%%cuda\nint main() { }")
    submission = read_submission(saved(tmp_path, "lab.ipynb", notebook(*cells)))
    assert list(submission.files) == ["lab-cell-3.cu"]


def test_a_notebook_that_answers_in_numba_may_try_cpp_too(tmp_path):
    cells = (f"%%cuda\n{WHOLE}", "from numba import cuda\ndef solve(a): ...")
    assert read_submission(saved(tmp_path, "lab.ipynb", notebook(*cells))).main == "lab.ipynb"


def test_a_magic_that_was_copied_with_its_cell_is_a_blank_line(tmp_path):
    file = saved(tmp_path, "mine.cu", f"%%writefile mine.cu\n{WHOLE}")
    assert read_submission(file).files == {"mine.cu": f"\n{WHOLE}"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece", ["solve(", "solve(a) ", "/* ", 'R"(', '\\"', "# ", "\n ", '#include "a"\n', "'\\"]
)
def test_no_file_keeps_the_judge_busy(tmp_path, piece):
    """A pattern that is not linear would take hours on each of these."""
    text = "solve " + piece * (2**19 // len(piece))
    with contextlib.suppress(Fault):
        assert read_submission(zipped(tmp_path, {"a.cu": text, "b.py": text})).main


@pytest.mark.slow
def test_a_project_builds_without_its_makefile(tmp_path, cuda_toolchain):
    files = {
        "lab 1/src/Solve.CPP": f'#include "Kernels.h"\n{SOLVE}'.encode("utf-16"),
        "lab 1/include/kernels.h": f'#include "../common/empty.h"\n{KERNEL}'.replace("<", "<="),
        "lab 1/common/empty.h": "",
        "lab 1/plot.py": "import matplotlib",
    }
    result = warpgrade.grade("vector-add", zipped(tmp_path, files), device="virtual", seed=1)
    finding = result.findings[0]
    assert (result.language, finding.kind) == ("cuda", "out-of-bounds"), finding
    assert (finding.file, finding.line) == ("include/kernels.h", 4)


@pytest.mark.slow
def test_a_finding_names_its_cell_and_the_line_in_it(tmp_path, cuda_toolchain):
    header = '%%cuda_group_save -n "sizes.h" -g "shared"\n#define SPARE 1'
    cell = f'%%cuda\n#include "sizes.h"\n{WHOLE}'.replace("i < n", "i < n + SPARE")
    file = saved(tmp_path, "Übung 1.ipynb", notebook(header, cell))
    finding = warpgrade.grade("vector-add", file, device="virtual", seed=1).findings[0]
    assert (finding.kind, finding.file, finding.line) == ("out-of-bounds", "Übung 1-cell-3.cu", 5)
