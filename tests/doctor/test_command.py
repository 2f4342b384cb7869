import json
import os
import re
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "warpgrade", "doctor"]


def doctor(*arguments, **variables):
    environment = os.environ | variables
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, env=environment)


@pytest.mark.slow
def test_no_card_is_no_failure(cuda_toolchain):
    done = doctor("--format", "json", CUDA_VISIBLE_DEVICES="")
    report = json.loads(done.stdout)
    states = {check["name"]: check["state"] for check in report["checks"]}
    assert (done.returncode, report["format"], report["healthy"]) == (0, 1, True), report
    assert states["Grading with Numba"] == states["Grading with CuPy"] == "ok"
    assert states["CUDA C++"] == states["Grading with CUDA C++"] == "ok"
    assert "GPU 0" not in states


@pytest.mark.slow
def test_a_problem_is_exit_1_with_its_remedy(tmp_path):
    record = tmp_path / "cupy_cuda11x-13.0.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: cupy-cuda11x\nVersion: 13.0.0\n")
    done = doctor(PYTHONPATH=str(tmp_path), WARPGRADE_TOOLCHAINS=str(tmp_path))
    assert (done.returncode, done.stderr) == (1, "")
    (remedy,) = [line for line in done.stdout.splitlines() if "uninstall" in line]
    assert "cupy-cuda11x" in remedy
    assert "1 problem." in done.stdout
    assert re.search(r"note +CUDA C\+\+ +Not installed.*\n +\$ warpgrade install cuda", done.stdout)


@pytest.mark.slow
def test_a_language_that_cannot_compile_is_a_problem_whatever_its_versions(tmp_path):
    # Numba imports this module only when it first compiles.
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.modules['numba.cuda.np.arrayobj'] = None"
    )
    done = doctor("--format", "json", PYTHONPATH=str(tmp_path), CUDA_VISIBLE_DEVICES="")
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    states = [checks[name]["state"] for name in ("Numba", "Grading with Numba", "CuPy")]
    assert (done.returncode, states) == (1, ["problem", "note", "ok"])
    assert "numba.cuda.np.arrayobj" in checks["Numba"]["detail"]


@pytest.mark.gpu
def test_with_a_card_it_grades_there_and_measures():
    done = doctor("--benchmark", "--format", "json")
    checks = {check["name"]: check for check in json.loads(done.stdout)["checks"]}
    # A host's own CUDA 13 has no CuPy that will do.
    assert {name for name in checks if checks[name]["state"] == "problem"} <= {"CuPy"}, checks
    assert checks["GPU 0"]["detail"].split(",")[0] in checks["Grading with Numba"]["detail"]
    assert checks["Copy, pinned"]["figures"]["to_card_gb_per_s"] > 0
