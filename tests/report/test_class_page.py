"""The class page, from plain data."""

import re
import sys

import pytest

from tests.browser import chromium
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.report.cohort import Member, class_page, similarity
from warpgrade.report.cohort.cpp_skeletons import CppSkeletons
from warpgrade.report.cohort.page import score_bands, speed_bands
from warpgrade.report.cohort.similarity import Skeletons

EXERCISE = find_exercise("transpose")
STARTER = EXERCISE.starter.read_text()
TILED, NAIVE, CPP = (
    (EXERCISE.solutions / f"{name}.py").read_text()
    for name in ("reference", "slow_naive", "good_cuda_cpp")
)


def result(score, ratio=None, kinds=()):
    return {
        "status": "passed" if score == 100 else "failed",
        "score": score,
        "max_score": 100,
        "correct": ratio is not None,
        "device": {"kind": "virtual", "name": "Virtual A100"},
        "speed": ratio and {"basis": "modelled", "ratio": ratio},
        "tests": [{"passed": ratio is not None, "skipped": False, "message": "out is wrong"}],
        "findings": [{"kind": kind, "severity": "error", "message": "<i>"} for kind in kinds],
    }


def pairs(*sources, starter=STARTER):
    skeletons = Skeletons(starter)
    found = similarity.compare([skeletons.of(source) for source in sources])
    return sorted((pair.first, pair.second) for pair in found.pairs)


def disguised(source):
    for old, new in (("tile", "buffer"), ("TILE", "WIDTH"), ("out", "result"), ("a", "matrix")):
        source = re.sub(rf"\b{old}\b", new, source)
    source = source.replace(";\n", "; // mine\n").replace(":\n", ":  # all my own\n\n")
    kernels, solve = source.split("def solve")
    return f"def solve{solve}\n{kernels}"


def test_a_copy_is_found_through_new_names_comments_and_order():
    assert pairs(TILED, NAIVE, CPP, disguised(TILED), disguised(CPP)) == [(0, 3), (2, 4)]


def test_the_starter_makes_no_two_alike():
    given = TILED + CPP
    one = given + "def f(v):\n    for k in range(9):\n        v[k] = v[k - 1] * 2 + v[k + 1]\n"
    other = (
        given + "def g(p, q):\n    while p.size > 3 and not q:\n        return (p, q, 1, 2, 3)\n"
    )
    assert pairs(one, other, given, given, starter=given) == []
    assert (0, 1) in pairs(one, other, starter="")


def test_a_rare_pair_is_not_buried_under_the_obvious_answer():
    skeletons = Skeletons(STARTER)
    naive, tiled = skeletons.of(NAIVE), skeletons.of(TILED)
    found = similarity.compare([naive] * 998 + [tiled, tiled[:-3]])
    assert (found.pairs[0].first, found.pairs[0].second) == (998, 999)
    assert (found.total, len(found.common)) == (998 * 997 // 2 + 1, 998)
    assert len(found.pairs) == similarity.MAX_PAIRS


@pytest.mark.parametrize(
    "source", ["/*" * 30_000, '"""__global__' * 9_000, "(" * 10**6, "\0\ud800"]
)
def test_any_text_can_be_compared(source):
    assert "1</b> of 1 scored" in class_page("T", [Member("a", result(0), source)])


def test_without_the_library_the_page_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidfuzz", None)
    assert "RapidFuzz is not installed" in class_page("T", [Member("a", result(0), TILED)])


def test_bands():
    scores = {band.label: band.count for band in score_bands([0, 0.3, 2.99, 3, 3], 3) if band.count}
    assert scores == {"3": 2, "2.7 to under 3": 1, "0.3 to under 0.6": 1, "0 to under 0.3": 1}
    speeds = [(band.label, band.count) for band in speed_bands([1, 1.1, 2])]
    assert speeds == [("0.9 to 1.1", 2), ("1.1 to 1.5", 0), ("1.5 to 2", 1)]


def test_the_page_in_a_browser():
    hostile = "<img src=x onerror=alert(1)>" + "W" * 80
    members = [
        Member("Ada", result(100, 1.0), TILED, "1", "reports/1.html"),
        Member(hostile, result(50, 7.5), f"{disguised(TILED)}\n# </pre><img src=x>", "2"),
        Member("Bo", result(0, kinds=["race", "race", "hang"]), NAIVE),
        Member("Cy", result(20, kinds=["race"])),
        Member("Di", result(10)),
        Member("Eve", {"status": "error", "error": "the disk is full"}),
    ]
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 360, "height": 800}, color_scheme="dark")
        page.set_content(class_page("Transpose", iter(members), starters={"numba": STARTER}))
        page.locator(".pair summary b").click()
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("#summary b").all_inner_texts() == ["5", "20", "2", "1"]
        assert page.locator("#unscored p").all_inner_texts()[1:] == ["Eve", "the disk is full"]
        assert page.locator("#findings p:first-child").all_inner_texts() == [
            "race 2 students (40%)",
            "hang 1 student (20%)",
            "wrong-answer 1 student (20%)",
        ]
        assert "modelled" in page.inner_text("#speeds")
        assert f"Ada 1 and {hostile}" in page.inner_text(".pair summary")


CU_KERNEL = """
__global__ void flip(const float* a, float* out, int rows, int cols) {
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    if (x < cols && y < rows) tile[threadIdx.y][threadIdx.x] = a[y * cols + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    if (x < rows && y < cols) out[y * rows + x] = tile[threadIdx.x][threadIdx.y];
}
"""
CU_SOLVE = """
void solve(const float* a, float* out, int rows, int cols) {
    flip<<<dim3((cols + 31) / 32, (rows + 31) / 32), dim3(32, 32)>>>(a, out, rows, cols);
}
"""


def test_a_copy_in_cpp_has_the_same_skeleton():
    copy = re.sub(r"\b(tile|flip|rows|a)\b", r"my_\1", CU_SOLVE + CU_KERNEL).replace("const ", "")
    copy = copy.replace(") {", ")  // it's mine; all of it\n{").replace(" = ", " =\n /* { */ ")
    copy = re.sub(r"\) (out\[.*;)", r") {\n\1\n}", copy)
    skeletons = CppSkeletons("")
    assert skeletons.of(f"#include <stdio.h>\n{copy}") == skeletons.of(CU_KERNEL + CU_SOLVE)
    assert skeletons.of(CU_KERNEL.replace("__syncthreads();", "")) != skeletons.of(CU_KERNEL)


@pytest.mark.parametrize("given, is_shown", [("", True), (CU_KERNEL + CU_SOLVE, False)])
def test_cpp_is_compared_without_its_own_starter(given, is_shown):
    source = f"{CU_KERNEL}{CU_SOLVE}// the copied text"
    members = [Member(name, result(0) | {"language": "cuda"}, source) for name in "ab"]
    page = class_page("T", members, starters={"numba": STARTER, "cuda": given})
    assert ("the copied text" in page) == is_shown


@pytest.mark.parametrize("is_given", [True, False])
def test_triton_is_compared_without_its_own_starter(is_given):
    code = (find_exercise("softmax").solutions / "good_triton.py").read_text()
    fields = result(0) | {"language": "triton"}
    members = [Member(name, fields, f"{code}# the copied text") for name in "ab"]
    page = class_page("T", members, starters={"numba": STARTER, "triton": code * is_given})
    assert ("the copied text" in page) != is_given
