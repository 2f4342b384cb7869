import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import warpgrade
from warpgrade.findings import finding_to_dict

HERE = Path(__file__).parent
QUICK = {
    "bad_tiled_missing_first_sync",
    "bad_cupy_misaligned_float4",
    "ok_streams_pinned",
    "bad_cu_managed_before_sync",
    "ok_cu_constant_convolution",
}


def cases(folder):
    paths = sorted(path for path in (HERE / folder).iterdir() if path.suffix in (".py", ".cu"))
    return [
        pytest.param(path, id=path.stem, marks=() if path.stem in QUICK else pytest.mark.slow)
        for path in paths
    ]


@pytest.fixture
def source(path, request):
    if path.suffix == ".cu":
        request.getfixturevalue("cuda_toolchain")
    return path.read_text()


def expected(source):
    return re.search(r"Expected: ([\w-]+)", source)[1]


def assert_blames(source, findings):
    first = next(finding for finding in findings if finding["severity"] == "error")
    marked = {number for number, line in enumerate(source.splitlines(), 1) if "<- here" in line}
    assert first["kind"] == expected(source), first
    assert marked & {first["line"], first["other_line"]}, first
    for pattern in re.findall(r"Says: (.*)", source):
        assert re.search(pattern, first["message"]), first


@pytest.mark.parametrize("path", cases("programs"))
def test_verdict(path, source, tmp_path):
    report = tmp_path / "report.json"
    command = [sys.executable, "-m", "warpgrade", "run", "--report", report, path]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)
    assert ran.returncode == (0 if expected(source) == "clean" else 1), ran.stderr
    assert "Traceback" not in ran.stderr
    if expected(source) == "clean":
        assert ran.stdout == "ok\n"
    else:
        assert_blames(source, json.loads(report.read_text())["findings"])


@pytest.mark.parametrize("path", cases("submissions"))
def test_verdict_of_a_submission(path, source):
    result = warpgrade.grade(path.stem.partition("__")[0], path, device="virtual", seed=1)
    assert result.correct == (expected(source) == "correct"), result.to_json()
    if not result.correct:
        assert_blames(source, map(finding_to_dict, result.findings))
