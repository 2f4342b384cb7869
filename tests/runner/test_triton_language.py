"""The less common parts of Triton's language give PyTorch's answer, and no finding."""

import textwrap

import pytest

from tests.repairs.running import load_and_call
from tests.runner.conftest import started_runner

PROGRAM = """
import torch, triton
import triton.language as tl
from triton.language.extra import libdevice

@triton.jit
def moved(pointer, by):
    return tl.advance(pointer, (0, by))

@triton.jit
def k(x, y, n, B: tl.constexpr):
    j = tl.arange(0, B)
    v, whole = tl.load(x + j, j < n), tl.load(x + j)
{body}

x = (torch.rand(256, generator=torch.manual_seed(0)) * {scale} + 0.1).to(torch.{dtype})
expected = ({expected}).flatten().double()

def solve():
    y = torch.zeros(256, dtype=x.dtype, device="cuda")
    k[(1,)](x.cuda(), y, 201, 256, num_warps=1, debug=True)
    count = min(len(expected), 201)
    found = y.cpu().double()[:count]
    torch.testing.assert_close(found, expected[:count], atol=0, rtol={rtol}, equal_nan=True)
"""
STORE = "tl.store(y + j, {}, j < n)"
BLOCK = "tl.make_block_ptr({}, (10, 20), (20, 1), {}, (16, 8), (1, 0))"


def program(body, expected="x", dtype="float32", rtol=1e-5):
    scale, body = 99 if "int" in dtype else 0.8, textwrap.indent(textwrap.dedent(body), "    ")
    return PROGRAM.format(body=body, expected=expected, dtype=dtype, scale=scale, rtol=rtol)


def gives(value, expected, *more):
    return program(STORE.format(value), expected, *more)


RIGHT = {
    "a logarithm, which branches": gives("tl.log(v)", "x.log()"),
    "fmod, which loops": gives("libdevice.fmod(v + 1, v)", "(x + 1).fmod(x)"),
    "a sine that calls a function and reads a table": gives("tl.sin(v)", "x.sin()", "float64"),
    "a long division": gives("100 // (v + 1)", "100 // (x + 1)", "int64"),
    "float8, converted in fours": gives(
        "v.to(tl.float8e5).to(tl.float32)", "x.to(torch.float8_e5m2)"
    ),
    "bytes, converted in pairs": gives("v.to(tl.bfloat16)", "x", "int8"),
    "atomics on halves": program("tl.atomic_add(y + j, v, j < n)", dtype="float16"),
    "packed atomics": program("tl.atomic_add(y + j, whole)", dtype="float16"),
    "a sort": gives("tl.sort(whole)", "x.sort().values", "bfloat16"),
    "a histogram": gives("tl.histogram(v, B, j < n)", "x[:201].bincount()", "int32"),
    "an assertion that holds": program(f"tl.device_assert(whole > 0)\n{STORE.format('v')}"),
    "block pointers, through a loop and a call": program(
        f"""
        source, target = {BLOCK.format("x", "(0, 0)")}, {BLOCK.format("y", "(0, 0)")}
        for _ in range(n // 64):
            tile = tl.load(source, boundary_check=(0, 1), padding_option="zero")
            tl.store(target, (2 * tile).to(target.type.element_ty), boundary_check=(0, 1))
            source, target = moved(source, 8), target.advance((0, 8))
        """,
        "torch.cat([2 * x[:200], torch.zeros(1)])",
    ),
    "a block pointer's padding, on both sides": program(
        f"""
        tile = tl.load({BLOCK.format("x", "(-1, 16)")}, boundary_check=(0, 1), padding_option="nan")
        tl.store(y + tl.arange(0, 128), tl.ravel(tile))
        """,
        "torch.nn.functional.pad(x[:200].view(10, 20)[:, 16:], (0, 4, 1, 5), value=torch.nan)",
    ),
}
WRONG = {
    "tl.load(p, boundary_check=(2,))": "only axes 0 to 1",
    'tl.load(p, padding_option="one")': '"zero" or "nan"',
    "p = tl.advance(p, (1,))": "one integer for each axis",
    "x = tl.advance(x, (1,))": "only a pointer from tl.make_block_ptr",
    "tl.advance(p, (0, 1))": "is not being used",
    "p.advance((0, 1))": "is not being used",
    "tl.make_block_ptr(x, (n,), (1,), (0,), (n,), (0,))": "of type tl.constexpr",
    "tl.make_block_ptr(x, (n,), (1,), (0,), (B,), (1,))": "each axis of the block once",
    "tl.make_block_ptr(x + j, (n,), (1,), (0,), (B,), (0,))": "must be one pointer",
}


@pytest.fixture(scope="module")
def runner(triton_environment):
    with started_runner("triton") as started:
        yield started


@pytest.mark.parametrize("name", RIGHT)
def test_a_kernel_is_right(runner, name):
    assert load_and_call(runner, RIGHT[name], ".py") == []


def test_a_masked_load_with_two_uses_gets_one_piece_of_advice(runner):
    source = program("if tl.sum(v) > 0:\n    tl.store(y, tl.sum(v))", "x[:201].sum()")
    (finding,) = load_and_call(runner, source, ".py")
    assert "decides a branch" in finding.message


def test_advice_names_the_masked_load_that_was_summed(runner):
    body = "summed = tl.load(x + j, j < n - 1)\ntl.store(y + j, v - tl.sum(summed), j < n)"
    source = program(body, "x - x[:200].sum()")
    (finding,) = load_and_call(runner, source, ".py")
    assert "summed = " in source.splitlines()[finding.line - 1]


@pytest.mark.parametrize("line", WRONG)
def test_a_misused_block_pointer_is_explained(runner, line):
    source = program(f"p = {BLOCK.format('x', '(0, 0)')}\n{line}  # <- here")
    runner.grade(source).assert_blames("compile-error", WRONG[line])


@pytest.mark.parametrize(
    "line, says",
    [
        ("assert n < 5", "Program 0 failed this assertion."),
        ("tl.device_assert(whole > 0.5, 'too small')", "failed this assertion: too small."),
    ],
)
def test_a_failed_assertion_has_its_line_and_message(runner, line, says):
    runner.grade(program(f"{line}  # <- here")).assert_blames("exception", says)
