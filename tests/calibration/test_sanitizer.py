"""The comparison with compute-sanitizer, which a script stands in for where there is no card."""

import sys

import pytest

from warpgrade.calibration import sanitizer

# The kernel runs on the forwarded card. The tool's lines are in the form that its manual shows.
STAND_IN = """#!{python}
import runpy, sys
sys.path.insert(0, {root!r})
from tests.device.cuda.forwarded_card import install
tool, kernel = sys.argv[2], sys.argv[-1]
said = {said!r}
print("========= COMPUTE-SANITIZER")
if (tool, kernel) in said:
    print("=========", said[tool, kernel])
install()
sys.argv = sys.argv[-3:]
runpy.run_module(sys.argv[0], run_name="__main__")
print("========= RACECHECK SUMMARY: 0" if tool == "racecheck" else "========= ERROR SUMMARY: 0")
"""
REPORTS = {
    ("memcheck", "global_overrun"): "    Address 0x7f0000000100 is out of bounds",
    ("memcheck", "misaligned_store"): "    Address 0x7f0000000001 is misaligned",
    ("racecheck", "missing_barrier"): "Error: Race reported between Write access at planted.cu:21",
    ("synccheck", "lane_outside_its_mask"): "Barrier error detected. Invalid arguments",
}


@pytest.fixture
def check_with(tmp_path, monkeypatch, pytestconfig):
    def check(script):
        (tool := tmp_path / "bin/compute-sanitizer").parent.mkdir()
        if isinstance(script, dict):
            root = str(pytestconfig.rootpath)
            script = STAND_IN.format(python=sys.executable, root=root, said=script)
        tool.write_text(script)
        tool.chmod(0o755)
        monkeypatch.setenv("PATH", "")
        monkeypatch.setenv("CUDA_HOME", str(tmp_path))
        return {(each.tool, each.kernel): each for each in sanitizer.check_findings()}

    return check


@pytest.mark.slow
def test_a_miss_and_a_false_alarm_fail_and_the_rest_agree(check_with):
    missed, alarm = ("memcheck", "global_overrun"), ("racecheck", "no_fault")
    said = {key: words for key, words in REPORTS.items() if key != missed}
    checks = check_with(said | {alarm: REPORTS["racecheck", "missing_barrier"]})
    assert {key for key, check in checks.items() if check.state != "ok"} == {missed, alarm}
    assert (checks[missed].warpgrade, checks[missed].sanitizer) == (("out-of-bounds",), ())
    assert (checks[alarm].state, checks[alarm].sanitizer) == ("failed", ("race",))
    assert len(checks) == 7


@pytest.mark.parametrize(
    "said, note",
    [
        ("========= Error: Device not supported", "Device not supported"),
        ('{"no_fault": []}', "gave no summary"),
        ("========= ERROR SUMMARY: 0 errors", "printed nothing"),
    ],
)
def test_a_tool_that_does_not_work_here_is_skipped_with_its_words(check_with, said, note):
    checks = check_with(f"#!/bin/sh\necho '{said}'\n")
    assert [(check.state, note in check.note) for check in checks.values()] == [
        ("skipped", True)
    ] * 3


@pytest.mark.gpu
def test_the_real_tool_agrees():
    checks = list(sanitizer.check_findings())
    if all(check.state == "skipped" for check in checks):
        pytest.skip(checks[0].note)
    assert [check.state for check in checks] == ["ok"] * 7, checks
