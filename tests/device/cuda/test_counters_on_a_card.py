"""The virtual GPU's counters against Nsight Compute's, for the same launches."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOLUTIONS = [
    "vector-add/reference",
    "add-bias/slow_x_down_columns",
    "transpose/reference",
    "transpose/slow_bank_conflicts",
    "transpose/slow_naive",
    "matmul/reference",
    "matmul/slow_naive",
    "matvec/slow_thread_for_each_row",
    "reduce-sum/reference",
    "reduce-sum/slow_divergent_tree",
    "histogram/reference",
    "histogram/slow_global_atomics",
    "prefix-sum/reference",
    "stencil/reference",
    "convolution/reference",
    "softmax/reference",
    "layer-norm/reference",
    "particles/slow_array_of_structures",
]
GLOBAL = "l1tex__t_{}_pipe_lsu_mem_global_op_{}.sum"
METRICS = {
    "global_load_requests": [GLOBAL.format("requests", "ld")],
    "global_store_requests": [GLOBAL.format("requests", "st")],
    "global_load_sectors": [GLOBAL.format("sectors", "ld")],
    "global_store_sectors": [GLOBAL.format("sectors", "st")],
    "shared_requests": [f"smsp__inst_executed_op_shared_{op}.sum" for op in ("ld", "st", "atom")],
    "bank_conflicts": ["l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"],
}
RUN = [sys.executable, "-m", "warpgrade", "run"]
PROGRAM = [Path(__file__).with_name("call_solutions.py"), *SOLUTIONS]


def counted(folder):
    report = folder / "report.json"
    subprocess.run([*RUN, "--profile", "--report", report, *PROGRAM], check=True, timeout=300)
    return json.loads(report.read_text())["launches"]


def measured(folder):
    log, metrics = folder / "ncu.csv", ",".join(name for row in METRICS.values() for name in row)
    command = ["ncu", "--clock-control", "none", "--csv", "--page", "raw", "--log-file", log]
    command += ["--print-units", "base", "--metrics", metrics, "--target-processes", "all"]
    subprocess.run([*command, *RUN, "--device", "cuda", *PROGRAM], check=True, timeout=300)
    _units, *rows = csv.DictReader(line for line in log.open() if line.startswith('"'))
    return [
        {
            counter: sum(float(row[name].replace(",", "")) for name in names)
            for counter, names in METRICS.items()
        }
        for row in rows
        if row["Kernel Name"] != "delay"
    ]


@pytest.mark.gpu
def test_counters_agree_with_nsight_compute(tmp_path):
    if not shutil.which("ncu"):
        pytest.skip("needs ncu, from the CUDA toolkit")
    for launch, theirs in zip(counted(tmp_path), measured(tmp_path), strict=True):
        ours = {counter: launch["counters"][counter] for counter in METRICS}
        # A card also counts a pass that it repeats because another unit was using a bank.
        repeats = theirs.pop("bank_conflicts") - ours.pop("bank_conflicts")
        assert 0 <= repeats <= 0.1 * ours["shared_requests"], launch["kernel"]
        assert ours == pytest.approx(theirs, rel=1e-5), launch["kernel"]
