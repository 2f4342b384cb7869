"""Right Triton kernels that tempt a detector get no finding, in any order of programs and warps."""

import pytest

from tests.repairs.in_triton import COPY, LOCKED, TUNED, triton
from tests.repairs.running import load_and_call
from tests.runner.conftest import started_runner
from warpgrade.protocol import control
from warpgrade.protocol.order import Order

IN_PLACE = "v = tl.load(x + i, i < n, 0)\ntl.store(x + i, {}, i < n)"
SMALL_BLOCKS = "k[(32,)]({}, y, c, 1000, 32)"

RIGHT = {
    "a program updates its own scalar": triton("tl.store(y + p, tl.load(y + p) + 1)"),
    "a program keeps its sum in memory": triton(
        "for step in range(5):\n    tl.store(y + p, tl.load(y + p) + tl.load(x + step))"
    ),
    "spare warps repeat an update in place": triton(
        IN_PLACE.format("v + 1"), SMALL_BLOCKS.format("x")
    ),
    "they do so in thousands of programs": triton(
        IN_PLACE.format("v + 1"),
        "k[(2**14,)](torch.zeros(2**20, device='cuda'), y, c, 2**20, 64)",
    ),
    "spare lanes do so too": triton(IN_PLACE.format("v + 1"), "k[(125,)](x, y, c, 1000, 8)"),
    "spare warps repeat a reduction": triton(
        IN_PLACE.format("v - tl.max(v)"), SMALL_BLOCKS.format("x")
    ),
    "spare warps repeat a reduction of integers": triton(
        IN_PLACE.format("v - tl.max(v) + 1"), SMALL_BLOCKS.format("x.to(torch.int32)")
    ),
    "spare warps repeat a scan": triton(IN_PLACE.format("tl.cumsum(v)"), SMALL_BLOCKS.format("x")),
    "spare warps repeat a function that branches": triton(
        IN_PLACE.format("tl.log(v + 2)"), SMALL_BLOCKS.format("x")
    ),
    "lanes round a sum of products differently": triton(
        "v = tl.load(x + i)\ntl.store(y + p, tl.sum(v * v))",
        "k[(64,)](NOISE.cuda(), y, c, 0, 128)",
        top="NOISE = torch.randn(64 * 128, generator=torch.manual_seed(0))",
    ),
    "one warp uses the scalar that it replaces": triton(
        "old = tl.load(x + p)\ntl.store(x + p, old + 1)\ntl.store(y + i, old, i < n)",
        SMALL_BLOCKS.format("x"),
    ),
    "a large tensor is updated beside a scalar": triton(
        "for at in range(0, n, B):\n    tl.store(x + at + j, tl.load(x + at + j) + 1)\n"
        "tl.store(y, tl.load(y) + 1)",
        "k[(1,)](torch.zeros(2**21, device='cuda'), y, c, 2**21, 1024)",
    ),
    "a lock": triton(LOCKED.format("")),
    "the last program sums the others' parts": triton("""
        tl.store(x + p, p)
        if tl.atomic_add(c, 1) == tl.num_programs(0) - 1:
            tl.store(y, tl.sum(tl.load(x + j, j < 4, 0.0)))
    """),
    "every program stores one value": triton("tl.store(y, 1.0)"),
    "a block marks one element twice": triton(
        "v = tl.load(y + j % 10)\ntl.debug_barrier()\ntl.store(y + j % 10, 1.0, v == 0)",
        "k[(1,)](x, y, c, 1000, 256)",
    ),
    "a masked store drops what was masked off": triton(COPY),
    "tl.where drops it": triton(
        "tl.store(y + p, tl.sum(tl.where(i < n, tl.load(x + i, i < n), 0.0)))"
    ),
    "integers are masked with other=0": triton(
        "tl.store(y + p, tl.sum(tl.load(c + j, j < 3, other=0)))"
    ),
    "halves of one tensor": triton(COPY, "k[(2,)](x[:500], x[500:], c, 500, 256)"),
    "interleaved views with their stride": triton(
        "tl.store(y + i * n, tl.load(x + i * n, i < 500), i < 500)",
        "k[(2,)](x[::2], x[1::2], c, 2, 256)",
    ),
    "an expanded tensor": triton(
        "tl.store(y + i, tl.load(x + i * n, i < 1000), i < 1000)",
        "k[(4,)](x[5:6].expand(1000), y, c, 0, 256)",
    ),
    "a transpose and one like it": triton(
        "tl.store(y + i, tl.load(x + i, i < n), i < n)",
        "t = x.view(20, 50).t()\nk[(4,)](t, torch.empty_like(t), c, 1000, 256)",
    ),
    "a transpose with its strides": triton(
        "tl.store(y + p * 20 + j, tl.load(x + p * c + j * n, j < 20), j < 20)",
        "t = x.view(20, 50).t()\nk[(50,)](t, y, *t.stride(), 32)",
    ),
    "an empty grid": triton(COPY, "k[(0,)](x[:0], y[:0], c, 0, 256)"),
    "tuning a kernel that only finds a maximum": triton(
        "tl.atomic_max(c, tl.max(i))", top=TUNED.format("")
    ),
    "tuning a kernel that reads back its own output": triton(
        "tl.store(y + i, 1.0, i < n)\ntl.debug_barrier()\n"
        "tl.store(y + i, tl.load(y + i, i < n) * 2, i < n)",
        top=TUNED.format(""),
    ),
    "tuning with a reset": triton(
        "tl.atomic_add(y, 1)",
        "k[(4,)](x, y, c, 1000, 256)\nassert y.cpu()[0] == 4",
        top=TUNED.format(', reset_to_zero=["y"]'),
    ),
}


@pytest.fixture(scope="module")
def runner(triton_environment):
    with started_runner("triton") as started:
        yield started


@pytest.mark.parametrize("name", RIGHT)
def test_no_finding(runner, name):
    for order in (None, Order(1), Order(2)):
        runner.device.execute(control.Configure(order=order))
        assert load_and_call(runner, RIGHT[name], ".py") == []
