import pytest

from warpgrade.findings import Finding
from warpgrade.submission.uncalled import blame_uncalled

RACE = "s[1] is written by one and read by another, with no barrier in between. "
ADD_BARRIER = "Add cuda.syncthreads() between lines 2 and 4."


def blamed(third_line, repair=ADD_BARRIER, after=""):
    source = f"def kernel():\n    s[t] = 1\n    {third_line}\n    x = s[t + 1]\n{after}"
    finding = Finding("race", RACE + repair, file="mine.py", line=4, other_line=2)
    return blame_uncalled(finding, source).message.removeprefix(RACE)


@pytest.mark.parametrize(
    "line, name",
    [
        ("cuda.syncthreads", "cuda.syncthreads"),
        ("numba.cuda.syncthreads  # wait", "numba.cuda.syncthreads"),
        ("if t: syncwarp", "syncwarp"),
        ("x = 1; __syncthreads; // wait", "__syncthreads"),
    ],
)
def test_a_bare_name_is_blamed(line, name):
    assert blamed(line).startswith(f"{name} on line 3 is not called")


@pytest.mark.parametrize(
    "line",
    ["cuda.syncthreads()", "# cuda.syncthreads", "wait = cuda.syncthreads", "cuda.threadfence"],
)
def test_other_lines_are_not(line):
    assert blamed(line) == ADD_BARRIER


def test_only_the_racing_function_is_searched():
    assert "line 5 is not called" in blamed("pass", after="    cuda.syncthreads")
    assert blamed("pass", after="def other():\n    cuda.syncthreads") == ADD_BARRIER


def test_a_fence_is_blamed_where_a_fence_would_help():
    assert "is not called" in blamed("cuda.threadfence", "Put cuda.threadfence() after line 2.")
    assert blamed("cuda.syncthreads", "Use atomics.") == "Use atomics."
