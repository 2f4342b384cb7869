import json

import numpy as np
import pytest

from warpgrade.protocol import commands as cmd
from warpgrade.protocol.runner import DeviceArray, HostArray, Scalar
from warpgrade.runner.submission import MAX_KEPT_CHARACTERS

SOLVE = "def solve(a, out): pass"


@pytest.mark.parametrize(
    ("source", "kind", "words"),
    [
        ("x = 1\ndef solve(a, out)  # <- here\n  pass", "compile-error", "expected ':'"),
        ("x = 1\nprint(\u201chi\u201d)  # <- here", "compile-error", "curled the quotes"),
        ("x = 1\nx =\u00a02  # <- here", "compile-error", "no-break space"),
        ("", "exception", "must define solve(a, out)"),
        ("def Solve(a, out): pass", "exception", "Did you mean Solve"),
        (f"if __name__ == '__main__':\n  {SOLVE}  # <- here", "exception", "top level"),
        ("\ndef solve(a): pass  # <- here", "exception", "this is solve(a)"),
        ("\ndef solve(out, a): pass  # <- here", "exception", "the order is out, a"),
        (f"from numba import cuda\n@cuda.jit\n{SOLVE}  # <- here", "exception", "kernel itself"),
        (f"{SOLVE}\nn = input()  # <- here", "exception", "input()"),
        (f"{SOLVE}\nimport sys; sys.exit(0)  # <- here", "exception", "exits here"),
        (f"{SOLVE}\nimport no_such_library  # <- here", "exception", "no_such_library is not"),
        (f"{SOLVE}\nARRAYS = 'jax'  # <- here", "exception", "ARRAYS must be"),
        (f"{SOLVE}\nbytes(2**60)  # <- here", "exception", "ran out of memory"),
        (f"{SOLVE}\nraise KeyboardInterrupt  # <- here", "exception", "KeyboardInterrupt"),
        (f"{SOLVE}\nwhile True: print('x' * 999)  # <- here", "exception", "printed more than"),
    ],
)
def test_a_file_that_cannot_load_says_why(runner, source, kind, words):
    graded = runner.grade(source, parameters=("a", "out"))
    graded.assert_blames(kind, words)
    assert len(graded.errors) == 1


def test_an_exception_is_laid_at_the_students_innermost_line(runner):
    graded = runner.grade(
        "import shaping\ndef solve():\n    shaping.fold()",
        others={"shaping.py": "import numpy\ndef fold():\n    numpy.ones(3).reshape(2)  # <- here"},
    )
    graded.assert_blames("exception", "ValueError: cannot reshape")


def test_a_file_called_random_hides_nothing_and_is_not_main(runner):
    source = """
        import random
        def solve():
            return random.Random(1).randint(5, 5)
        if __name__ == "__main__":
            raise SystemExit
    """
    assert runner.grade(source, name="random.py").outcome.returned == Scalar("5")


def test_prints_are_cut(runner):
    printed = runner.grade("def solve(): print('x' * 99_999)").outcome.printed
    assert printed.startswith("x" * MAX_KEPT_CHARACTERS + "\n")
    assert printed.endswith(f"({100_000 - MAX_KEPT_CHARACTERS:,} more characters)")


@pytest.mark.parametrize(
    ("top", "expected"),
    [
        ("from numba import cuda", "DeviceNDArray"),
        ("import cupy as cp", "ndarray"),
        ("from numba import cuda\nfrom cupy import RawKernel", "ndarray"),
        ("import cupy\nARRAYS = 'numba'", "DeviceNDArray"),
        ("ARRAYS = 'cupy'", "ndarray"),
    ],
)
def test_the_kind_of_array_follows_the_contract(runner, top, expected):
    array = DeviceArray(runner.device.execute(cmd.Allocate(24)), "float32", (2, 3))
    source = f"{top}\ndef solve(a): return [type(a).__name__, a.shape, a.strides]"
    returned = runner.grade(source, array, parameters=("a",)).outcome.returned
    assert json.loads(returned.json) == [expected, [2, 3], [12, 4]]


def test_host_arrays_and_scalars_go_in_and_come_back(runner):
    source = """
        from numba import cuda
        def solve(a, out, factor):
            assert factor.dtype == "float32"
            stream = cuda.stream()
            scaled = cuda.to_device(a * factor, stream)
            scaled.copy_to_host(out, stream)
            return scaled
    """
    a = HostArray(np.float32([1, 2]).tobytes(), "float32", (2,))
    out = HostArray(bytes(8), "float32", (2,), pinned=True)
    graded = runner.grade(source, a, out, Scalar("3", "float32"), parameters=("a", "out", "factor"))
    expected = np.float32([3, 6]).tobytes()
    assert [array.data for array in graded.outcome.host_arrays] == [a.data, expected]
    assert runner.device.execute(cmd.Download(graded.outcome.returned.address, 8)) == expected
    assert [entry.pinned for entry in graded.ledger.entries if entry.kind == "download"] == [True]


def test_what_a_call_allocated_is_freed_by_its_end(runner):
    graded = runner.grade("from numba import cuda\ndef solve():\n    cuda.device_array(123)")
    entries = [entry for entry in graded.ledger.entries if entry.size == 8 * 123]
    assert [entry.kind for entry in entries] == ["allocate", "free"]
    assert entries[0].origin.line == 3


def test_a_grading_with_numba_never_opens_libcuda_or_imports_cupy(fresh_runner):
    source = """
        import os, sys
        os.environ["NUMBA_ENABLE_CUDASIM"] = "1"
        from numba import cuda
        @cuda.jit
        def mark(x):
            x[0] = 1
        def solve():
            mark[1, 1](cuda.device_array(1))
            assert "cupy" not in sys.modules
            assert "lib" not in vars(cuda.cudadrv.driver.driver)
    """
    graded = fresh_runner.grade(source)
    graded.assert_clean()
    assert [launch.kernel for launch in graded.ledger.launches] == ["mark"]
