"""The virtual GPU against a real card."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import warpgrade
from tests.device.cuda.programs import launch, ptx_of
from warpgrade.calibration import sanitizer
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.protocol import commands as cmd
from warpgrade.sandbox import choose

FIRST_FIVE = ("vector-add", "transpose", "reduce-sum", "histogram", "matmul")
PROGRAMS = Path(__file__).parents[2] / "cases/programs"

# Each has one right answer, to the bit, under PTX's rules.
EXACT = (
    "__float_as_int(__fmaf_rn(f, g, f))",
    "__float_as_int(__fdiv_rn(f, g))",
    "__float_as_int(__fsqrt_rn(fabsf(f)))",
    "__float_as_int(__double2float_rn(__dmul_rn(f, g)))",
    "__float2int_rn(f * 1024) ^ __float2int_rz(g)",
    "__mulhi(i, j) ^ __popc(i) ^ __clz(j) ^ __brev(i)",
    "i / ((j & 0xffff) + 1) ^ (i >> (j & 31))",
    "__shfl_xor_sync(~0u, i, 5) ^ __shfl_down_sync(~0u, j, 3) ^ __ballot_sync(~0u, f < g)",
    "(tile[t] = i, __syncthreads(), tile[255 - t])",
    "(tile[t] = 0, __syncthreads(), atomicAdd(&tile[j & 255], i), __syncthreads(), tile[t])",
)
KERNEL = """
extern "C" __global__ void case%d(int* out, const int* ints, const float* floats) {
    __shared__ int tile[256];
    int t = threadIdx.x, at = blockIdx.x * 256 + t;
    int i = ints[2 * at], j = ints[2 * at + 1];
    float f = floats[2 * at], g = floats[2 * at + 1];
    out[at] = %s;
}
"""

# Each program, with the tool that should catch its fault or might raise a false alarm. No tool
# catches an index that stays inside its allocation, or a race in global memory.
SANITIZED = {
    "bad_missing_guard": "memcheck",
    "bad_guard_off_by_one": "memcheck",
    "bad_tiled_missing_first_sync": "racecheck",
    "bad_tiled_missing_second_sync": "racecheck",
    "bad_warp_reduce_no_syncwarp": "racecheck",
    "ok_atomics": "memcheck",
    "ok_scan_and_warp_tree": "racecheck",
    "ok_early_return_before_barrier": "synccheck",
    "ok_warp_shuffle": "synccheck",
}


@pytest.mark.gpu
@pytest.mark.parametrize("name", FIRST_FIVE)
def test_a_reference_measures_as_fast_as_itself(name):
    result = warpgrade.grade(name, find_exercise(name).reference, device="cuda")
    assert (result.status, result.device.kind) == ("passed", "cuda"), result.to_json()
    assert result.speed.basis == "measured"
    assert result.speed.ratio == pytest.approx(1, rel=0.1)
    assert 0 < result.speed.share_of_peak.bandwidth < 1


def test_outputs_agree_with_the_virtual_gpu_to_the_bit(card, open_device):
    ensure_warm()
    rng = np.random.default_rng(0)
    inputs = rng.bytes(8192), rng.normal(size=2048).astype(np.float32).tobytes()
    ptx = ptx_of("".join(KERNEL % numbered for numbered in enumerate(EXACT)))

    def outputs(device):
        module = device.run(cmd.LoadModule(ptx))
        out, *sources = (device.run(cmd.Allocate(8192)) for _ in range(3))
        for address, data in zip(sources, inputs, strict=True):
            device.run(cmd.Upload(address, data))
        for number, expression in enumerate(EXACT):
            device.run(launch(module, f"case{number}", "QQQ", out, *sources, grid=4, block=256))
            yield expression, device.run(cmd.Download(out, 4096))

    measured = dict(outputs(card))
    assert measured == dict(outputs(open_device(choose("local"), "virtual")))
    assert len(set(measured.values())) == len(EXACT)


@pytest.mark.gpu
@pytest.mark.parametrize("name", SANITIZED)
def test_findings_agree_with_compute_sanitizer(name, tmp_path):
    if not (tool := sanitizer.find_sanitizer()):
        pytest.skip("needs compute-sanitizer, from the CUDA toolkit")
    run, program = [sys.executable, "-m", "warpgrade", "run"], PROGRAMS / f"{name}.py"
    report = tmp_path / "report.json"
    ran = subprocess.run([*run, "--report", report, program], capture_output=True, timeout=300)
    assert ran.returncode == name.startswith("bad_"), ran.stderr
    findings = json.loads(report.read_text())["findings"]
    ours = [finding["kind"] for finding in findings if finding["severity"] == "error"]
    # By way of `run`, since Numba itself does not work beside every NumPy.
    command = [tool, "--tool", SANITIZED[name], "--report-api-errors", "no"]
    command += ["--target-processes", "all", *run, "--device", "cuda", program]
    log = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    if "Device not supported" in log:
        pytest.skip("compute-sanitizer refuses this card")
    assert re.search("(ERROR|RACECHECK) SUMMARY", log), log
    assert sanitizer.kinds_in(log) == tuple(ours[:1]), log


@pytest.mark.gpu
@pytest.mark.parametrize("program", sorted(PROGRAMS.glob("ok_*")), ids=lambda path: path.stem)
def test_a_correct_program_passes_its_own_check_on_a_card(program, tmp_path):
    command = [sys.executable, "-m", "warpgrade", "run", "--device", "cuda", program]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    if ran.returncode == 3 and re.search("need 14.3 or later|is not installed", ran.stderr):
        pytest.skip(ran.stderr)
    assert (ran.returncode, ran.stdout.split()[-1:]) == (0, ["ok"]), ran.stderr
