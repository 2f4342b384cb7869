"""Advice and counters as a student meets them: in `run --profile`, with Numba, and in a grading."""

import json
import subprocess
import sys

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise

PROGRAM = """
import warnings
import numpy as np
from numba import cuda, float32
warnings.simplefilter("ignore")

@cuda.jit
def flip(a, out):
    tile = cuda.shared.array((32, 32), float32)
    x, y = cuda.grid(2)
    tile[cuda.threadIdx.y, cuda.threadIdx.x] = a[x, y]  # uncoalesced
    cuda.syncthreads()
    value = tile[cuda.threadIdx.x, cuda.threadIdx.y]  # bank-conflicts
    out[y, x] = value * 0.1  # float64

def launch(a, out):
    flip[(8, 8), (32, 32)](a, out)  # needless-copy

a = np.random.default_rng(0).random((256, 256), dtype=np.float32)
out = cuda.device_array_like(a)
launch(a, out)
again = cuda.to_device(out.copy_to_host())  # needless-copy
"""


@pytest.fixture(scope="module")
def profiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profiled")
    (folder / "mine.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "warpgrade", "run", "--profile", "--report=r.json", "mine.py"]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return ran, json.loads((folder / "r.json").read_text())


def marked():
    lines = enumerate(PROGRAM.split("\n"), 1)
    return {(line.partition("# ")[2], number) for number, line in lines if "# " in line}


def test_advice_names_each_line_and_leaves_the_exit_code_alone(profiled):
    ran, report = profiled
    assert ran.returncode == 0, ran.stderr
    assert {(finding["kind"], finding["line"]) for finding in report["findings"]} == marked()
    assert {finding["severity"] for finding in report["findings"]} == {"advice"}
    said = " ".join(ran.stderr.split())
    assert "262,144 bytes back to the host unchanged" in said
    assert "262,144 bytes to the device that had only just come from it" in said


def test_numbas_lines_have_their_own_counters(profiled):
    ran, report = profiled
    lines = {line["line"]: line["counters"] for line in report["launches"][0]["lines"]}
    load, column, store = (
        lines[dict(marked())[k]] for k in ("uncoalesced", "bank-conflicts", "float64")
    )
    assert (load["sectors_per_request"], load["bank_conflicts_per_request"]) == (32, 0)
    assert column["shared_wavefronts"] == 32 * column["shared_requests"] == 256 * 256
    assert (store["sectors_per_request"], store["float64_instructions"]) == (4, 3 * 2048)
    assert "mine.py:11" in ran.stderr.partition("share")[2]


def graded(exercise, solution):
    return warpgrade.grade(exercise.id, solution, device="virtual", sandbox="local", seed=1)


@pytest.mark.slow
def test_a_grading_advises_on_the_line_to_mend():
    exercise = find_exercise("transpose")
    (finding,) = graded(exercise, exercise.solutions / "slow_naive.py").findings
    assert (finding.kind, finding.severity, finding.line) == ("uncoalesced", "advice", 15)


@pytest.mark.slow
def test_advice_to_a_cu_file_is_in_cpp(tmp_path, cuda_toolchain):
    (tmp_path / "mine.cu").write_text("""
        __global__ void scale(float* a) { a[threadIdx.x] *= 0.1; }
        float host[65536];
        int main() {
            float *a, *b;
            cudaMalloc(&a, sizeof host);
            cudaMalloc(&b, sizeof host);
            cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
            cudaMemcpy(b, host, sizeof host, cudaMemcpyHostToDevice);
            scale<<<1, 256>>>(a);
            cudaMemcpy(host, b, sizeof host, cudaMemcpyDeviceToHost);
        }""")
    command = [sys.executable, "-m", "warpgrade", "run", "--profile", "--report=r.json", "mine.cu"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    said = str(json.loads((tmp_path / "r.json").read_text())["findings"])
    assert all(words in said for words in ("write 0.5f", "cudaMemcpy for", "cudaMemcpy to")), said
    assert "numba" not in said.lower()
