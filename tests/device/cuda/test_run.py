"""`run --device cuda` on a card that is newer than the virtual GPU, over the forwarded driver."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parents[2] / "cases/programs"


@pytest.fixture
def run(forward_card, cuda_toolchain):
    forward_card(compute_capability=(9, 0))
    return lambda program: forward_card.command("run", "--device=cuda", program)


def test_thrust_finds_its_kernels(run):
    ran = run(PROGRAMS / "ok_cu_thrust_sort_scan.cu")
    assert (ran.returncode, ran.stdout.split()[-1:]) == (0, ["ok"]), ran.stderr
    assert "on the card" in ran.stderr


def test_a_fault_before_the_host_uses_managed_memory_is_the_programs(run, tmp_path):
    (program := tmp_path / "mine.cu").write_text("""
        __global__ void overrun(int* x) { x[1 << 28] = 1; }
        int main() {
            int* x;
            cudaMallocManaged(&x, 4);
            overrun<<<1, 1>>>(x);
            cudaDeviceSynchronize();
            return *x;
        }
    """)
    ran = run(program)
    assert (ran.returncode, "out-of-bounds" in ran.stderr) == (1, True), ran.stderr
