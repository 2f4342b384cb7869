"""Each hook into Triton does its job, so an upgrade that moves one fails here."""

import json
import re
import subprocess
import sys

import pytest

from tests.runner.conftest import started_runner

KERNELS = """
import torch, triton
import triton.language as tl

@triton.jit
def fetch(x, i, n):
    return tl.load(x + i{})

@triton.jit
def double(x, y, n, B: tl.constexpr):
    i = tl.program_id(0) * B + tl.arange(0, B)
    tl.store(y + i, 2 * fetch(x, i, n), i < n)

def ones(n=1000, **options):
    return torch.ones(n, **{{"device": "cuda", **options}})
"""
RIGHT = KERNELS.format(", i < n")
IDIOMS = {
    "the compiled kernel is described": """
        kernel = double.warmup(ones(), ones(), 1000, 256, grid=(1,))
        kernel._init_handles()
        assert 4 < kernel.n_regs < 64 and kernel.n_spills == 0
        assert ".target sm_80" in kernel.asm["ptx"]
        kernel[(4, 1, 1)](ones(), y := ones(), 1000, 256)
        assert y.tolist() == [2] * 1000
    """,
    "the driver describes the GPU": """
        driver = triton.runtime.driver
        driver.reset_active()
        found = driver.active.utils.get_device_properties(0)
        known = torch.cuda.get_device_properties(driver.active.get_active_torch_device())
        assert found["multiprocessor_count"] == known.multi_processor_count
        assert driver.active.get_current_target().backend == "cuda"
    """,
    "a benchmark gives the modelled time of one call": """
        def time(n, **options):
            x = ones(n)
            return triton.testing.do_bench(lambda: double[(n // 256,)](x, x, n, 256), **options)
        low, high = time(2**18, quantiles=[0.2, 0.8])
        assert low == high > 2 * time(2**10) > 0
    """,
    "tuples, descriptors and every kind of number are passed": """
        from triton.tools.tensor_descriptor import TensorDescriptor

        @triton.jit
        def fill(target, pair, wide, flag, exact: tl.float64, nothing):
            value = tl.load(pair[0]) + pair[1] + (wide >> 40) + flag.to(tl.int32) + exact
            target.store([0], tl.full((16,), value, tl.float32))

        target = TensorDescriptor.from_tensor(y := ones(16), [16])
        fill[(1,)](target, (ones(), 0.5), 2**42, True, 0.25, None)
        assert y.tolist() == [6.75] * 16
    """,
    "a kernel is wrapped as one of PyTorch's operators": """
        @torch.library.triton_op("mine::double", mutates_args=())
        def doubled(x: torch.Tensor) -> torch.Tensor:
            torch.library.wrap_triton(double)[(4,)](x, y := torch.empty_like(x), 1000, 256)
            return y

        torch.library.wrap_triton(double)[(4,)](ones(), y := ones(), 1000, 256)
        assert doubled(y).tolist() == [4] * 1000
    """,
    "a launch calls Triton's own hooks": """
        triton.knobs.runtime.launch_enter_hook.add(hook := (seen := []).append)
        double[(4,)](ones(), ones(), 1000, 256)
        triton.knobs.runtime.launch_enter_hook.remove(hook)
        assert [each.get()["name"] for each in seen] == ["double"]
    """,
}


@pytest.fixture(scope="module")
def runner(triton_environment):
    with started_runner("triton") as started:
        yield started


def with_solve(kernels, body):
    return f"{kernels}\ndef solve():\n    if True:{body}"


@pytest.mark.parametrize("name", IDIOMS)
def test_an_idiom_works(runner, name):
    runner.grade(with_solve(RIGHT, IDIOMS[name])).assert_clean()


@pytest.mark.parametrize(
    "mistake, kind", [(")  # <- here", "out-of-bounds"), (", i < m)  # <- here", "compile-error")]
)
def test_a_fault_in_a_helper_has_the_helpers_line_and_file(runner, mistake, kind):
    kernels = KERNELS.format("@@").replace("@@)", mistake)
    for name in (f"first_{kind[:3]}", f"second_{kind[:3]}"):
        main = f"from {name} import *\ndef solve(): double[(4,)](ones(), ones(), 1000, 256)"
        runner.grade(main, others={f"{name}.py": kernels}).assert_blames(kind)


def test_the_same_kernel_has_one_digest_in_any_folder(runner):
    source = with_solve(RIGHT, " double[(4,)](ones(), ones(), 1000, 256)")
    graded = (runner.grade(source, name=name) for name in ("a/one.py", "longer/other.py"))
    first, second = (each.ledger.launches[-1] for each in graded)
    assert (first.digest, first.language, first.kernel) == (second.digest, "triton", "double")


def test_a_program_for_the_interpreter_is_compiled_and_checked(triton_environment, tmp_path):
    launches = """
double[(4,)](ones(device="cpu"), y := ones(2000, device="cpu")[1000:], 1000, 256)
print(y.sum().item())
double[(4,)](ones(device="cpu"), ones(1024, device="cpu"), 1024, 256)
"""
    source = f"import os\nos.environ['TRITON_INTERPRET'] = '1'\n{RIGHT}{launches}"
    (tmp_path / "mine.py").write_text(source)
    command = [sys.executable, "-m", "warpgrade", "run", "--report", "report", "mine.py"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout == "2000.0\n", ran.stderr
    (finding,) = json.loads((tmp_path / "report").read_text())["findings"]
    assert re.match(r"Program 3 reads x\[1000\]", finding["message"])
