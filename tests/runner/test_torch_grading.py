"""PyTorch's tensors in a graded call: what is allowed, and what reaches the judge."""

import textwrap

import numpy as np
import pytest

import warpgrade
from tests.runner.conftest import started_runner
from warpgrade.dtypes import numpy_dtype
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.runner import DeviceArray, HostArray, Scalar

VALUES = np.arange(24, dtype=np.float32).reshape(4, 6)


@pytest.fixture(scope="module")
def runner(triton_environment):
    with started_runner("triton") as started:
        yield started


@pytest.fixture
def call(runner):
    """Grades the body of `solve(a)`, in which `a` is `VALUES` on the device unless it is given."""
    address = runner.device.execute(cmd.Allocate(VALUES.nbytes))
    runner.device.execute(cmd.Upload(address, VALUES.tobytes()))
    on_device = DeviceArray(address, "float32", VALUES.shape)

    def call(body, a=on_device, top=""):
        body = textwrap.indent(textwrap.dedent(body), "    ")
        head = f"import torch\nimport torch.nn.functional as F\n{textwrap.dedent(top)}"
        return runner.grade(f"{head}\ndef solve(a):\n{body}", a, parameters=("a",))

    return call


def returned(runner, graded):
    graded.assert_clean()
    value = graded.outcome.returned
    dtype = numpy_dtype(value.dtype)
    if isinstance(value, HostArray):
        return np.frombuffer(value.data, dtype).reshape(value.shape)
    size = dtype.itemsize * int(np.prod(value.shape))
    data = runner.device.execute(cmd.Download(value.address, size))
    return np.frombuffer(data, dtype).reshape(value.shape)


ALLOWED = {
    "torch.zeros_like(a)": 0 * VALUES,
    "a.new_full((2,), 0.1, dtype=torch.float64)": np.full(2, 0.1),
    "torch.empty(2, device='cuda').fill_(a[1, 1])": np.float32([7, 7]),
    "a.clone()": VALUES,
    "a.t().clone().t()": VALUES,
    "a[:, 1::2].contiguous()": VALUES[:, 1::2],
    "a[1:, :2].reshape(-1)": VALUES[1:, :2].ravel(),
    "a.to(torch.int16)": VALUES.astype(np.int16),
    "a.bfloat16()": VALUES.astype(numpy_dtype("bfloat16")),
    "a[0].repeat(2, 1)": VALUES[[0, 0]],
    "torch.cat([a, a, a], 1)": np.hstack([VALUES] * 3),
    "torch.stack([a[:, 0], a[:, -1]])": VALUES.T[[0, -1]],
    "torch.stack(a.unbind(1), 1)": VALUES,
    "F.pad(a, (1, 1), value=-1)": np.pad(VALUES, [(0, 0), (1, 1)], constant_values=-1),
    "torch.arange(3, device='cuda')": np.arange(3),
}


@pytest.mark.parametrize("expression", ALLOWED)
def test_fills_and_copies_stay_on_the_device(runner, call, expression):
    graded = call(f"return {expression}")
    np.testing.assert_array_equal(returned(runner, graded), ALLOWED[expression], strict=True)
    assert {entry.kind for entry in graded.ledger.entries}.isdisjoint({"upload", "download"})
    assert {launch.library for launch in graded.ledger.launches} <= {"housekeeping"}


@pytest.mark.parametrize(
    "statement",
    [
        "out.copy_(a.t())",
        "out.t()[:] = a",
        "a.T.contiguous()",
        "a.t().reshape(-1)",
        "a.t().to(torch.half, memory_format=torch.contiguous_format)",
        "a.view(2, 2, 6).permute(1, 0, 2).contiguous()",
        "a.as_strided((6, 4), (1, 6)).expand(2, 6, 4).contiguous()",
        "torch.cat([a.t()], out=out)",
        "torch.stack(a.unbind(1))",
        "for row in range(4): out[:, row] = a[row]",
        "torch.empty(6, 4).copy_(a.t())",
        "out.copy_(a.cpu().t())",
    ],
)
def test_a_copy_that_transposes_is_a_routine(call, statement):
    graded = call(f"out = a.new_empty(6, 4)\n{statement}")
    graded.assert_clean()
    assert "routine" in {launch.library for launch in graded.ledger.launches}


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("torch.add(a, a)", "with torch.add."),
        ("b = (a.clone() @ a.t()).clone()", "the @ operator"),
        ("a *= 2", "the *= operator"),
        ("print(a[0].sum().item())", ".sum()"),
        ("F.softmax(a, 1)", "F.softmax"),
        ("a.flip(0)", ".flip()"),
        ("a[[1, 0]]", "indexing by a tensor or a list"),
        ("torch.rand(2, device='cuda')", "torch.rand"),
    ],
)
def test_arithmetic_breaks_a_rule(call, statement, name):
    graded = call(f"{statement}  # <- here")
    graded.assert_blames("rule", name, "kernel of your own", "allocate, view, fill and copy")
    assert len(graded.errors) == 1


def test_catching_the_error_does_not_help(call):
    graded = call("""
        try:
            a + 1  # <- here
        except BaseException:
            pass
        try:
            a - 1
        except BaseException:
            pass
    """)
    graded.assert_blames("rule", "the + operator")
    assert len(graded.errors) == 1


def test_top_level_code_may_compute(runner, call):
    graded = call("return TABLE", top="TABLE = torch.arange(3, device='cuda') ** 2")
    assert returned(runner, graded).tolist() == [0, 1, 4]


def test_printing_and_autograd_are_not_arithmetic(runner, call):
    top = """
        class First(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return x[0, 0].clone()

            @staticmethod
            def backward(ctx, gradient):
                return gradient.expand(4, 6)
    """
    body = """
        print(a[0, :2], a[1, 1].item())
        x = a.detach().requires_grad_()
        First.apply(x).backward()
        return x.grad
    """
    graded = call(body, top=top)
    assert (returned(runner, graded) == 1).all()
    assert graded.outcome.printed == "tensor([0., 1.], device='cuda:0') 7.0\n"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a[1, 2]", VALUES[1, 2]),
        ("a[:, 1]", VALUES[:, 1]),
        ("a.t()", VALUES.T),
        ("a.cpu()[:, ::2]", VALUES[:, ::2]),
        ("a.cpu()[1, 2].long()", np.int64(8)),
        ("a.clone().requires_grad_()", VALUES),
    ],
)
def test_a_returned_tensor_reaches_the_judge(runner, call, expression, expected):
    found = returned(runner, call(f"return {expression}"))
    np.testing.assert_array_equal(found, expected, strict=True)


def test_tensors_in_a_returned_list_stay_on_the_device(call):
    arrays = call("return [a[1, 1], a[0, :2]]").outcome.nested_arrays
    assert [(type(array), array.shape) for array in arrays] == [
        (DeviceArray, ()),
        (DeviceArray, (2,)),
    ]


@pytest.mark.parametrize(("dtype", "pinned"), [("float32", False), ("bfloat16", True)])
def test_a_host_array_is_a_cpu_tensor(call, dtype, pinned):
    values = VALUES.astype(numpy_dtype(dtype))
    given = HostArray(values.tobytes(), dtype, values.shape, pinned)
    graded = call("a[0] = a[1]\nreturn [str(a.dtype), a.is_cpu, a.is_pinned()]", given)
    assert graded.outcome.returned == Scalar(f'["torch.{dtype}", true, {str(pinned).lower()}]')
    assert graded.outcome.host_arrays[0].data == values[[1, 1, 2, 3]].tobytes()


def test_a_copy_to_the_host_must_be_waited_for(call):
    given = HostArray(VALUES.tobytes(), "float32", VALUES.shape, pinned=True)
    body = "a.copy_(torch.ones(4, 6, device='cuda'), non_blocking=True)  # <- here"
    call(body, given).assert_blames("race", "copy to a is only queued")
    call(f"{body}\ntorch.cuda.synchronize()", given).assert_clean()


OVERLAPPED = """\
import torch
import triton
import triton.language as tl


@triton.jit
def soft_clip(x, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i, mask=i < n, other=0.0)
    tl.store(x + i, triton.language.extra.libdevice.tanh(value), mask=i < n)


def solve(x, out):
    source, target = x.pin_memory(), torch.empty_like(out, pin_memory=True)
    for given, wanted in zip(source.chunk(8), target.chunk(8)):
        with torch.cuda.stream(torch.cuda.Stream()):
            chunk = given.cuda(non_blocking=True)
            soft_clip[(triton.cdiv(len(chunk), 1024),)](chunk, len(chunk), 1024)
            wanted.copy_(chunk, non_blocking=True)
    torch.cuda.synchronize()
    out.copy_(target)
"""


def test_copies_on_streams_overlap_and_can_be_replayed(triton_environment, tmp_path):
    (tmp_path / "mine.py").write_text(OVERLAPPED)
    result = warpgrade.grade("overlap-copies", tmp_path / "mine.py", device="virtual", seed=1)
    assert result.score == 100, result
