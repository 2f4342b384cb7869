"""Random Triton kernels give on the virtual GPU what Triton's own interpreter gives.

Values stay small whole numbers until a kernel's last step, so the two must agree whatever the
order of a sum. Each kernel is right, so it must also get no finding.
"""

import json
import random
import subprocess
import sys

import numpy as np
import pytest

from tests.runner.triton_outside import bare_command, interpreting

INTEGERS, FLOATS = ("int8", "int16", "int32", "int64"), ("float16", "float32", "float64")
FOR_ANY = (
    "{a} + {b}",
    "{a} - {b}",
    "{a} * {b}",
    "tl.maximum({a}, {b})",
    "tl.minimum({a}, -{b})",
    "tl.abs({a})",
    "tl.where({a} < {b}, {a}, {b} + 1)",
    "tl.where(({a} > 0) & ({b} != 2) | (rows == cols), {b}, 3)",
    "{a} + tl.sum({b}.to(tl.{wide}), 0)[None, :]",
    "{a} - tl.sum({b}.to(tl.{wide}), 1, keep_dims=True)",
    "{a} + tl.max({b}, 1)[:, None]",
    "{a} * tl.min({b}.to(tl.{wide}))",
    "{a} + tl.argmax({b}, 1)[:, None]",
    "tl.cumsum({a}.to(tl.{wide}), {axis})",
    "tl.trans(tl.reshape({a}, (C, R)))",
    "tl.gather({a}, (rows + 3 * cols) % C, 1)",
    "tl.reshape(tl.join({a}, {b}), (R, 2 * C)).reshape(R, 2, C).to(tl.{wide}).sum(1)",
    "tl.split(tl.reshape(tl.trans(tl.join({a}, {b}), 2, 0, 1), (R, C, 2)))[1]",
    "tl.dot({a}.to(tl.float16), tl.dot(tl.trans({b}.to(tl.float16)), {a}.to(tl.float16))"
    ".to(tl.int32).__mod__(4).to(tl.float16))",
    "tl.dot(tl.dot({a}.to(tl.float32), tl.trans({b}.to(tl.float32))).to(tl.int32).__mod__(4)"
    ".to(tl.float32), {b}.to(tl.float32))",
    "tl.load(X + (tl.abs({a}).to(tl.int32) + cols) % n)",
)
FOR_INTEGERS = (
    "{a} ^ {b}",
    "({a} & 5) | ~{b}",
    "({a} << 2) >> ({b} & 3)",
    "{a} // (tl.abs({b}) + 1)",
    "{a} % (tl.abs({b}) + 1)",
    "tl.flip({a}, {axis})",
    "{a} + tl.xor_sum({b}, 1)[:, None]",
)
FOR_FLOATS = ("tl.floor({a}.to(tl.{wide}) / 4)", "tl.ceil({a}.to(tl.{wide}) * 0.25)")
LAST_STEPS = (
    "{v}", "tl.exp({v})", "tl.log({v} + 9)", "tl.sqrt(tl.abs({v}))", "tl.sigmoid({v})",
    "tl.sin({v}) * tl.cos({v})", "tl.erf({v} / 4)", "1 / ({v} + 0.5)", "tl.rsqrt({v} + 9)",
    "{v} + tl.rand(n, rows * C + cols)",
)  # fmt: skip
STORES = ("tl.store(Y + at, {}, inside)", "tl.atomic_add(Y + at // 3, {} + 9, inside)")

KERNEL = """
@triton.jit
def kernel{number}(X, Y, m, n, R: tl.constexpr, C: tl.constexpr):
    rows = tl.program_id(0) * R + tl.arange(0, R)[:, None]
    cols = tl.program_id(1) * C + tl.arange(0, C)[None, :]
    at, inside = rows * n + cols, (rows < m) & (cols < n)
    v0 = tl.load(X + at, inside, other=1)
    v1 = tl.load(X + cols * m + rows, inside, other=-2)
{body}

launch(kernel{number}, torch.{dtype}, {shape}, {block}, num_warps={warps})
"""
PROGRAM = """
import sys
import numpy as np
import torch
import triton
import triton.language as tl

device, outputs = sys.argv[1], []

def launch(kernel, dtype, shape, block, **options):
    torch.manual_seed(len(outputs))
    x = torch.randint(-7, 8, shape).to(dtype).to(device)
    y = torch.zeros(shape, device=device)
    kernel[tuple(map(triton.cdiv, shape, block))](x, y, *shape, *block, **options)
    outputs.append(y.cpu().numpy())
{kernels}
np.savez(sys.argv[2], *outputs)
"""


def random_kernel(draw, number):
    dtype = draw.choice(INTEGERS + FLOATS)
    block = draw.choice((1, 4, 16, 32)), draw.choice((2, 16, 32, 64))
    forms = FOR_ANY + (FOR_INTEGERS if dtype in INTEGERS else FOR_FLOATS)
    forms = [form for form in forms if "tl.dot" not in form or min(block) >= 16]
    wide, lines = "int32" if dtype in INTEGERS else "float32", []
    for step in range(2, draw.randint(4, 7)):
        operands = {"a": f"v{step - 1}", "b": f"v{draw.randrange(step)}"}
        value = draw.choice(forms).format(**operands, wide=wide, axis=draw.randrange(2))
        small = f"(({value}).to(tl.int32) % 8).to(tl.{dtype})"
        if draw.random() < 0.25:
            lines += [f"v{step} = v0", "for turn in range(n % 3 + 1):"]
            small = small.replace(operands["a"], f"v{step}")
        lines.append(f"{'    ' * lines[-1].endswith(':') if lines else ''}v{step} = {small}")
    lines.append(
        draw.choice(STORES).format(draw.choice(LAST_STEPS).format(v=f"v{step}.to(tl.float32)"))
    )
    # Sizes that are multiples of 16 get wide loads.
    shape = tuple(draw.choice((draw.randint(1, 70), 16, 48, 64)) for _ in range(2))
    body = "\n".join(f"    {line}" for line in lines)
    warps = draw.choice((1, 2, 4, 8))
    return KERNEL.format(
        number=number, body=body, dtype=dtype, shape=shape, block=block, warps=warps
    )


def assert_agree(environment, folder, seed, count):
    draw = random.Random(seed)
    kernels = [random_kernel(draw, number) for number in range(count)]
    (program := folder / "kernels.py").write_text(PROGRAM.format(kernels="".join(kernels)))
    theirs = bare_command(environment, program, "cpu", "theirs")
    subprocess.run(theirs, check=True, cwd=folder, env=interpreting())
    ours = [sys.executable, "-m", "warpgrade", "run", "--device", "virtual", "--report", "report"]
    subprocess.run([*ours, program, "cuda", "ours"], check=False, cwd=folder)
    report = json.loads((folder / "report").read_text())
    assert report["findings"] == []
    assert sum(launch["kernel"].startswith("kernel") for launch in report["launches"]) == count
    expected, found = (np.load(folder / f"{name}.npz") for name in ("theirs", "ours"))
    for name, kernel in zip(expected.files, kernels, strict=True):
        np.testing.assert_allclose(found[name], expected[name], 1e-5, 1e-5, err_msg=kernel)


def test_a_few_kernels(triton_environment, tmp_path):
    assert_agree(triton_environment, tmp_path, seed=0, count=8)


@pytest.mark.slow
def test_many_kernels(triton_environment, tmp_path):
    assert_agree(triton_environment, tmp_path, seed=1, count=60)
