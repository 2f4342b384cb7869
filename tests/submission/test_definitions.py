"""A file without the definitions that one part does not use."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from warpgrade.findings import Place
from warpgrade.submission.definitions import line_of_definition, reduced_to

PYTHON = '''\
import numpy as np
SOURCE = """
def not_python():
"""
TABLE = build(SOURCE)

@decorated(
    1,
)
def broken(x):
    return x +

def wanted(x):
    return TABLE

def build(text):
    return text

print(broken(1))
'''
CPP = """\
#define SCALE(x) scaled(x)
namespace lab {
struct Pair { int get() { return used_by_a_type(); } };
__device__ int scaled(int x) { return x; }
template <int N = 2>
__global__ void __launch_bounds__(256) broken(int* out) { if (out) { oops } }
}
int used_by_a_type() { return 0; }
extern "C" void wanted() { SCALE(1); /* not broken() */ }
void other() { lab::broken<<<1, 1>>>(0); }
"""


@pytest.mark.parametrize(
    "name, text, error, dropped",
    [("a.py", PYTHON, 11, [7, 8, 9, 10, 11, 19]), ("a.cu", CPP, 6, [5, 6, 10])],
    ids=["python", "cuda"],
)
def test_only_what_the_part_does_not_reach_is_blanked(name, text, error, dropped):
    reduced = reduced_to("wanted", {name: text}, Place(name, error))[name]
    pairs = enumerate(zip(text.split("\n"), reduced.split("\n"), strict=True), 1)
    assert [number for number, (old, new) in pairs if old != new] == dropped
    assert line_of_definition(name, text, "broken") == (10 if name == "a.py" else 6)


@pytest.mark.parametrize(
    "name, text, line", [("a.py", PYTHON, 17), ("a.py", PYTHON, 1), ("a.cu", CPP, 4)]
)
def test_an_error_in_what_the_part_needs_stays(name, text, line):
    reduced = reduced_to("wanted", {name: text}, Place(name, line))[name]
    assert reduced.split("\n")[line - 1] == text.split("\n")[line - 1] != ""


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.text("ab (){};=@#'\"\n<>", max_size=40), st.sampled_from(["a.py", "a.cu"]), st.integers(1, 9)
)
def test_every_line_keeps_its_number_in_any_text(text, name, line):
    reduced = reduced_to("a", {name: text}, Place(name, line))
    assert list(map(len, reduced[name].split("\n"))) == list(map(len, text.split("\n")))
