"""PyTorch under `warpgrade run`. The programs in `torch_programs` hold the checks."""

import ast
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).with_name("torch_programs")
RUN = [sys.executable, "-m", "warpgrade", "run", "--device", "virtual", "--gpus", "2"]


def checks_of(program):
    tree = ast.parse((PROGRAMS / program).read_text())
    functions = (node for node in tree.body if isinstance(node, ast.FunctionDef))
    return [
        pytest.param(program, node, id=node.name.removeprefix("check_"))
        for node in functions
        if node.name.startswith("check_")
    ]


@dataclass(frozen=True)
class Ran:
    failures: dict[str, str]
    report: dict
    loader_log: str


@pytest.fixture(scope="module")
def ran(triton_environment, tmp_path_factory):
    runs = {}

    def ran(program):
        if program not in runs:
            folder = tmp_path_factory.mktemp("torch")
            variables = os.environ | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": f"{folder}/loader"}
            command = [*RUN, "--report", folder / "report.json", program]
            done = subprocess.run(
                command, cwd=PROGRAMS, env=variables, capture_output=True, text=True
            )
            assert done.stdout, done.stderr
            runs[program] = Ran(
                json.loads(done.stdout),
                json.loads((folder / "report.json").read_text()),
                "".join(log.read_text() for log in folder.glob("loader.*")),
            )
        return runs[program]

    return ran


@pytest.mark.parametrize(("program", "check"), [*checks_of("idioms.py"), *checks_of("chains.py")])
def test_a_check_passes_with_only_the_findings_that_it_marks(ran, program, check):
    assert not (failure := ran(program).failures[check.name]), failure
    lines = dict(enumerate((PROGRAMS / program).read_text().splitlines(), 1))
    own = range(check.lineno, check.end_lineno + 1)
    marked = {(n, mark[1]) for n in own if (mark := re.search(r"# <- (\S+)", lines[n]))}
    findings = ran(program).report["findings"]
    assert {(each["line"], each["kind"]) for each in findings if each["line"] in own} == marked


def test_only_arithmetic_runs_on_the_host(ran):
    assert {each["routine"] for each in ran("chains.py").report["not_profiled"]} == {"torch.add"}


def test_pytorch_never_looks_for_the_real_driver(ran):
    loads = re.findall(r"file=(\S+) .*loaded by (\S+)", ran("idioms.py").loader_log)
    assert any("torch/_C." in library for library, _ in loads)
    # NVRTC, which Numba and CuPy compile with, looks for it by itself.
    seekers = {Path(by).name for library, by in loads if re.match(r"libcuda\.|libnvidia", library)}
    assert seekers <= {"libnvrtc.so.12"}
