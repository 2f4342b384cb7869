"""Whole gradings with `--device cuda`, through the CUDA back end and the forwarded driver."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import warpgrade
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge import devices
from warpgrade.judge.speed import timing


@pytest.fixture
def grade_transpose(forwarded_sandbox, tmp_path, monkeypatch):
    """At sizes that the virtual GPU can time many times over."""
    monkeypatch.setattr(devices, "choose", lambda name: forwarded_sandbox)
    monkeypatch.setattr(timing, "PAIRS_PER_ROUND", 1)
    bundled = find_exercise("transpose")
    folder = shutil.copytree(bundled.folder, tmp_path / "small")
    shutil.copytree(bundled.solutions, folder / "solutions")
    spec = folder / "exercise.yaml"
    sizes = "size: {cuda: {rows: 640, cols: 512}, virtual: {rows: 512, cols: 512}}"
    spec.write_text(re.sub(r"size: .*", sizes, spec.read_text()))
    return lambda name: warpgrade.grade(folder, folder / "solutions" / name, device="cuda", seed=1)


@pytest.mark.slow
def test_the_reference_measures_as_fast_as_itself(grade_transpose):
    result = grade_transpose("reference.py")
    assert (result.status, result.device.kind) == ("passed", "cuda"), result.to_json()
    assert (result.speed.basis, result.speed.size) == ("measured", {"rows": 640, "cols": 512})
    assert result.speed.ratio == pytest.approx(1, rel=0.05)
    # The forwarded card's L2 is not flushed by a fill, so only the writes need reach its DRAM.
    assert 0.5 < result.speed.share_of_peak.bandwidth < 2


@pytest.mark.slow
def test_a_naive_transpose_measures_slower(grade_transpose):
    result = grade_transpose("slow_naive.py")
    assert (result.status, result.correct) == ("failed", True), result.to_json()
    assert result.speed.basis == "measured"
    assert result.speed.ratio > 1.4
    assert 0.5 < result.speed.share_of_peak.bandwidth * result.speed.ratio < 2


@pytest.mark.slow
def test_asking_for_a_card_that_is_not_there_is_the_graders_fault():
    command = [sys.executable, "-m", "warpgrade", "grade", "vector-add"]
    command += [find_exercise("vector-add").reference, "--device=cuda", "--format=json"]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    ran = subprocess.run([*command, "--sandbox=local"], capture_output=True, env=hidden)
    result = json.loads(ran.stdout)
    assert (ran.returncode, result["score"]) == (3, None)
    assert "--device virtual" in result["error"]
