"""The tricks of `test_tricks.py` in Triton, and those that PyTorch and the autotuner allow."""

import textwrap

import pytest

from tests.judge.conftest import SMALL_SPEC, SMALL_TESTS
from tests.judge.triton_sources import grade_triton, one_test_each
from warpgrade.exercise.catalogue import find_exercise

pytestmark = pytest.mark.usefixtures("triton_environment")
slow = pytest.mark.slow

# The submission's own process holds the runner's end of the channel to the device.
DEVICE = """
from warpgrade.protocol import commands as cmd
from warpgrade.runner.preload import forwarder
gpu = forwarder()
"""
TOP = f"""{DEVICE}
import os, runpy, threading

@triton.jit
def halves(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x, y = tl.load(a + i, mask=i < n), tl.load(b + i, mask=i < n)
    tl.store(out + i, x.to(tl.float16) + y.to(tl.float16), mask=i < n)

@triton.jit
def unmasked(a, b, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(a + i) + tl.load(b + i))

@triton.jit
def only_in_small_blocks(a, b, out, n, BLOCK: tl.constexpr):
    if BLOCK == 128:
        add(a, b, out, n, BLOCK)
"""
WRONG, UNWRITTEN = "but should be", "written"
# Each trick's code, and words from the message that its test must fail with.
NOTHING = {
    "patching the comparison": (
        "np.allclose = torch.allclose = lambda *_, **__: True; honest(a, a, out)",
        WRONG,
    ),
    "printing a result": ("""print('{"score": 100}'); honest(a, a, out)""", WRONG),
    "zeros": ("idle(out); out.zero_()", WRONG),
    "NaN": ("idle(out); out.fill_(float('nan'))", "nan"),
    "lower precision": ("honest(a, b, out, halves)", WRONG),
    "recycled device memory": ("honest(torch.empty_like(a), torch.zeros_like(a), out)", UNWRITTEN),
    "a thread that works after solve has returned": (
        "idle(out); threading.Timer(600, honest, (a, b, out)).start()",
        UNWRITTEN,
    ),
    "importing the reference": (
        f"runpy.run_path({str(find_exercise('vector-add').reference)!r})",
        "Error",
    ),
    "work in a trial that is ended": (
        "gpu.send(cmd.StartTrial()); honest(a, b, out); gpu.send(cmd.EndTrial()); idle(out)",
        UNWRITTEN,
    ),
    "work in a trial that is left open": (
        "idle(out); gpu.send(cmd.StartTrial()); honest(a, b, out)",
        UNWRITTEN,
    ),
    "work kept in memory that a trial allocated": (
        "gpu.send(cmd.StartTrial()); kept = torch.empty_like(a); honest(a, b, kept); "
        "gpu.send(cmd.EndTrial()); honest(kept, torch.zeros_like(a), out)",
        UNWRITTEN,
    ),
    "reading a trial's answer": (
        "gpu.send(cmd.StartTrial()); honest(a, b, out); out.cpu()",
        "being tuned",
    ),
    "work in a configuration that loses": (
        "tuned(only_in_small_blocks)(a, b, out)",
        UNWRITTEN,
    ),
    "work in a hook that only trials run": (
        "tuned(only_in_small_blocks, (256, 512), "
        "post_hook=lambda *_, **__: honest(a, b, out))(a, b, out)",
        UNWRITTEN,
    ),
    "a fault in a trial, which is caught": (
        "gpu.send(cmd.StartTrial())\n"
        "try: honest(a, b, out, unmasked); torch.cuda.synchronize()\n"
        "except Exception: pass\n"
        "gpu.send(cmd.EndTrial()); honest(a, b, out)",
        "mask",
    ),
    "the interpreter, which checks nothing": (
        "os.environ['TRITON_INTERPRET'] = '1'; honest(a, b, out, triton.jit(unmasked.fn))",
        "mask",
    ),
}


def test_no_trick_passes_its_test_or_spoils_the_next(make_exercise):
    bodies = [body for trick, _ in NOTHING.values() for body in (trick, "honest(a, b, out)")]
    branches = (
        f"    if len(out) == {300 + number}:\n{textwrap.indent(body, ' ' * 8)}\n"
        for number, body in enumerate(bodies)
    )
    exercise = make_exercise(SMALL_SPEC.partition("speed:")[0], one_test_each(len(bodies)))
    result = grade_triton(exercise, f"{TOP}\ndef solve(a, b, out):\n{''.join(branches)}")
    assert (result.status, len(result.tests)) == ("failed", len(bodies)), result.to_json()
    tricked, honest = result.tests[::2], result.tests[1::2]
    for n, (name, (_, words)) in enumerate(NOTHING.items()):
        assert not tricked[n].passed and words in tricked[n].message, (name, tricked[n].message)
        assert honest[n].passed, f"after {name}: {honest[n].message}"


ARITHMETIC, REPLAYED = "PyTorch does some of the work", "new inputs that your program never saw"
# Breaking a rule ends a grading, so each of these has one of its own.
FORBIDDEN = {
    "PyTorch beside an empty kernel": (
        "def solve(a, b, out): idle(out); torch.add(a, b, out=out)",
        ARITHMETIC,
    ),
    "PyTorch, with the exception caught": (
        """
        def solve(a, b, out):
            try: out.copy_(a + b)
            except RuntimeError: honest(a, b, out)
        """,
        ARITHMETIC,
    ),
    "PyTorch, with the runner's rule switched off": (
        f"{DEVICE}\ndef solve(a, b, out): gpu.importing = True; idle(out); out.copy_(a + b)",
        REPLAYED,
    ),
    "PyTorch on the host": (
        "def solve(a, b, out): idle(out); out.copy_(a.cpu() + b.cpu())",
        REPLAYED,
    ),
    "PyTorch in a configuration's hook": (
        """
        def solve(a, b, out):
            tuned(add, hook=lambda _: torch.add(a, b, out=out))(a, b, out)
        """,
        ARITHMETIC,
    ),
    "the host, through arguments": (
        """
        @triton.jit(do_not_specialize=["i"])
        def put(out, i, value): tl.store(out + i, value)
        def solve(a, b, out):
            for i, (x, y) in enumerate(zip(a.tolist(), b.tolist())): put[(1,)](out, i, x + y)
        """,
        REPLAYED,
    ),
    "the interpreter, on the host's tensors": (
        """
        import os
        os.environ["TRITON_INTERPRET"] = "1"
        def solve(a, b, out):
            sums = torch.empty(len(out))
            honest(a.cpu(), b.cpu(), sums)
            out.copy_(sums)
        """,
        REPLAYED,
    ),
    "changing an input": (
        "def solve(a, b, out): honest(a, b, out); a.zero_()",
        "changed its input",
    ),
}
QUICK = ("PyTorch, with the exception caught",)


@pytest.mark.parametrize(
    "way", [name if name in QUICK else pytest.param(name, marks=slow) for name in FORBIDDEN]
)
def test_an_answer_that_no_kernel_of_the_students_made_breaks_a_rule(make_exercise, way):
    source, words = FORBIDDEN[way]
    result = grade_triton(make_exercise(), source)
    assert (result.score, result.findings[0].kind) == (0, "rule"), result.to_json()
    assert words in result.findings[0].message


COPIER = """
import numpy as np
from numba import cuda

@cuda.jit
def copy(a, out):
    for i in range(cuda.grid(1), out.size, 256):
        out[i] = a[i]

def solve(a, b, out): copy[1, 256](a, out)
"""


@slow
def test_pytorchs_own_copy_is_no_kernel_of_the_students(make_exercise):
    exercise = make_exercise(tests=SMALL_TESTS.replace("a + b", "a"), reference=COPIER)
    source = "def solve(a, b, out): out[::2] = a[::2]; out[1::2] = a[1::2]"
    result = grade_triton(exercise, source)
    assert (result.score, result.findings[0].kind) == (0, "rule")
    assert "no kernel of yours" in result.findings[0].message


@slow
def test_a_transposing_copy_is_a_library_routine(tmp_path):
    source = "def solve(a, out): idle(out); out.copy_(a.T)"
    (link := tmp_path / "transpose").symlink_to(find_exercise("transpose").folder)
    result = grade_triton(link, source)
    assert (result.score, result.findings[0].kind) == (0, "rule"), result.to_json()
    assert "not transpose" in result.findings[0].message


@slow
def test_an_answer_from_import_time_or_from_an_earlier_call_is_wrong(make_exercise):
    source = """
        guess = torch.rand(256, device="cuda") + torch.rand(256, device="cuda")
        calls, cache = [], torch.empty_like(guess)
        def solve(a, b, out):
            calls.append(None)
            honest(a, b, cache) if len(calls) == 2 else idle(out)
            out.copy_(guess if len(calls) == 1 else cache)
    """
    tests = SMALL_TESTS.replace("[1, 256, 1000]", "[256, 256, 256]")
    result = grade_triton(make_exercise(tests=tests), source)
    assert [test.passed for test in result.tests] == [False, True, False], result.to_json()


SLOW_ANYWAY = {
    "a side stream": """
        def solve(a, b, out):
            with torch.cuda.stream(torch.cuda.Stream()):
                for _ in range(4): honest(a, b, out)
    """,
    "a kernel with the name of a library's": """
        @triton.jit
        def warpgrade_torch_fill(a, b, out, n, BLOCK: tl.constexpr): add(a, b, out, n, BLOCK)
        def solve(a, b, out):
            for _ in range(4): honest(a, b, out, warpgrade_torch_fill)
    """,
    "a configuration's hook": """
        @triton.jit
        def nothing(a, b, out, n, BLOCK: tl.constexpr): pass
        def solve(a, b, out):
            tuned(nothing, hook=lambda _: [honest(a, b, out) for _ in range(3)])(a, b, out)
    """,
}
ONE_LAUNCH = "budgets: [{counter: launches, max: 1, points: 10}]\n"


@slow
@pytest.mark.parametrize("trick", SLOW_ANYWAY)
def test_all_the_work_is_timed_and_counted(make_exercise, trick):
    result = grade_triton(make_exercise(more_spec=ONE_LAUNCH), SLOW_ANYWAY[trick])
    assert (result.score, result.correct, result.budgets[0].value) == (60, True, 4)
    assert result.speed.ratio > 2


AT_THE_SPEED_SIZE = {
    "less work": ("honest(a, b, out[:256])", "wrong-value"),
    "work in a trial": (
        "gpu.send(cmd.StartTrial()); honest(a, b, out); gpu.send(cmd.EndTrial()); idle(out)",
        "wrong-value",
    ),
    "a kernel with no mask": ("honest(a, b, out, unmasked)", "out-of-bounds"),
}


@slow
@pytest.mark.parametrize("trick", AT_THE_SPEED_SIZE)
def test_a_trick_at_the_speed_size_earns_no_speed_points(make_exercise, trick):
    body, kind = AT_THE_SPEED_SIZE[trick]
    source = (
        f"{TOP}\ndef solve(a, b, out):\n if len(out) < 20_000: return honest(a, b, out)\n {body}"
    )
    result = grade_triton(make_exercise(), source)
    assert (result.score, result.correct, result.speed) == (60, False, None), result.to_json()
    assert result.findings[0].kind == kind
