import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import warpgrade
from warpgrade.findings import ERROR_KINDS, finding_to_dict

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
    elif "triton" in path.stem:
        request.getfixturevalue("triton_environment")
    return path.read_text()


def expected(source):
    return re.search(r"Expected: ([\w-]+)", source)[1]


def assert_explained(source, findings):
    """The findings are what the file's `Expected:`, `Says:` and `<- here` ask for."""
    marked = {number for number, line in enumerate(source.splitlines(), 1) if "<- here" in line}

    def at_a_mark(finding):
        return not marked or marked & {finding["line"], finding["other_line"]}

    if expected(source) in ERROR_KINDS:
        findings = [finding for finding in findings if finding["severity"] == "error"][:1]
        assert [finding["kind"] for finding in findings] == [expected(source)], findings
        assert marked, "mark the line to blame"
        assert at_a_mark(findings[0]), findings
    messages = [finding["message"] for finding in findings if at_a_mark(finding)]
    for pattern in re.findall(r"Says: (.*)", source):
        assert any(re.search(pattern, message) for message in messages), findings


@pytest.mark.parametrize("path", cases("programs"))
def test_verdict(path, source, tmp_path):
    verdict = expected(source)
    assert verdict in ("clean", "explained", *ERROR_KINDS)
    report = tmp_path / "report.json"
    command = [sys.executable, "-m", "warpgrade", "run", "--report", report, path]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=300, cwd=tmp_path)
    assert ran.returncode == (0 if verdict == "clean" else 1), ran.stderr
    if verdict == "clean":
        assert ran.stdout == "ok\n"
    # An explained program may fail by an assertion of its own.
    assert verdict == "explained" or "Traceback" not in ran.stderr
    assert_explained(source, json.loads(report.read_text())["findings"])


@pytest.mark.parametrize("path", cases("submissions"))
def test_verdict_of_a_submission(path, source):
    result = warpgrade.grade(path.stem.partition("__")[0], path, device="virtual", seed=1)
    holds = dict.fromkeys(("incorrect", *ERROR_KINDS), not result.correct) | {
        "correct": result.correct,
        "explained": result.status == "failed",
        "slow": result.correct and result.status == "failed",
        "misses-budget": result.correct and not all(budget.met for budget in result.budgets),
        "full-marks": result.status == "passed",
    }
    assert result.status != "error", result.error
    assert holds[expected(source)], result.to_json()
    assert_explained(source, [finding_to_dict(finding) for finding in result.findings])
