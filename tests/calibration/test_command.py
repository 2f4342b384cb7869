"""`warpgrade calibrate`, in the local sandbox, with the forwarded driver for a card."""

import json
import os
import re
import subprocess
import sys

import pytest

from tests.exercise.copies import small_copy
from warpgrade.calibration import run, solutions
from warpgrade.calibration.record import spearman
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.sandbox.gpu import HostCard

SIZE = "{n: 65536}"


@pytest.fixture(autouse=True)
def no_sanitizer(monkeypatch):
    monkeypatch.setattr("warpgrade.calibration.sanitizer.find_sanitizer", lambda: None)


@pytest.fixture
def calibrate(forward_card, tmp_path):
    def calibrate(*exercises):
        out = tmp_path / "card.json"
        ran = forward_card.command("calibrate", *exercises, "--sandbox=local", "--out", out)
        assert ran.stderr == ""
        return ran, json.loads(out.read_text())

    return calibrate


def without_a_card(*arguments, cwd):
    command = [sys.executable, "-m", "warpgrade", "calibrate", *arguments]
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "-1"}
    return subprocess.run(command, capture_output=True, text=True, env=hidden, cwd=cwd)


@pytest.mark.slow
def test_a_sound_card_passes(calibrate, forward_card, tmp_path):
    """The forwarded card's clock is the model's, so the two ratios must agree."""
    forward_card(compute_capability=(9, 0))
    folder = small_copy("vector-add", tmp_path, SIZE, "slow_one_block.py", "good_cuda_cpp.py")
    ran, found = calibrate(folder, "two-gpus")
    assert (ran.returncode, found["status"], found["step"]) == (0, "passed", ""), ran.stdout
    assert (found["sandbox"], found["card"]["compute_capability"]) == ("local", [9, 0])

    reference, twin, slow, *others = found["solutions"]
    assert [check["state"] for check in (reference, twin, slow)] == ["ok"] * 3
    assert {check["state"] for check in others} == {"skipped"}
    assert reference["measured_ratios"] == pytest.approx([1] * 3, rel=0.01)
    assert slow["modelled_ratio"] > 5
    assert slow["measured_ratios"] == pytest.approx([slow["modelled_ratio"]] * 3, rel=0.2)
    assert slow["identical_values"] == slow["output_values"] > 0
    assert found["rank_correlation"] > 0.8

    ratios = f"{slow['modelled_ratio']:.2f} +{slow['measured_ratios'][0]:.2f}"
    assert re.search(rf"ok +vector-add/slow_one_block +{ratios} +0.0% +100.0%\n", ran.stdout)
    assert "The card passes." in ran.stdout


@pytest.mark.slow
def test_it_goes_on_past_a_failure_and_names_the_step(calibrate, forward_card, tmp_path):
    forward_card(failing_kernel="unlucky")
    folder = small_copy("vector-add", tmp_path, SIZE, "slow_one_block.py")
    right = (folder / "solutions/reference.py").read_text().split('"""')[2]
    stated = '"""Right.\n\nExpected: full-marks"""'
    (folder / "solutions/a_unlucky.py").write_text(stated + right.replace("add", "unlucky"))
    slow = folder / "solutions/slow_one_block.py"
    slow.write_text(slow.read_text().replace("Expected: slow", "Expected: full-marks"))

    ran, found = calibrate(folder)
    assert (ran.returncode, found["status"]) == (1, "failed"), ran.stdout
    reference, unlucky, slow = found["solutions"]
    assert (reference["state"], unlucky["state"], slow["state"]) == ("ok", "failed", "failed")
    (failure,) = unlucky["failures"]
    assert re.fullmatch(r"Test 1 of \d+ on the card", failure["step"])
    assert "CUDA_ERROR_ECC_UNCORRECTABLE" in failure["reason"]
    assert [failure["step"] for failure in slow["failures"]] == ["Scoring"]
    assert f"{failure['step']}: the card has failed" in ran.stdout


@pytest.mark.slow
def test_a_card_whose_clock_drifts_fails(calibrate, forward_card, tmp_path):
    forward_card(exclusive=True, slowdown=0.02)
    ran, found = calibrate(small_copy("vector-add", tmp_path, "{n: 4096}"))
    (reference,) = found["solutions"]
    assert (ran.returncode, found["card"]["exclusive"]) == (1, True), ran.stdout
    assert "Repeating the timing" in [failure["step"] for failure in reference["failures"]]


@pytest.mark.slow
@pytest.mark.parametrize("error, state", [(1e-4, "ok"), (1.5e-3, "failed")])
def test_outputs_are_held_to_the_virtual_gpus(forward_card, tmp_path, error, state):
    """Both answers are within the tolerance of the right one, but they lie on either side of it."""
    forward_card()
    folder = small_copy("vector-add", tmp_path, "{n: 4096}")
    spec, reference = folder / "exercise.yaml", folder / "solutions/reference.py"
    spec.write_text(spec.read_text().replace("atol: 0", "atol: 0.002"))
    source = reference.read_text().replace("def add(a, b, out)", "def add(a, b, out, error)")
    source = source.replace("a[i] + b[i]", "a[i] + b[i] + error").replace(
        "](a, b, out)",
        f"](a, b, out, {error} * (-1) ** ('Forwarded' in str(cuda.get_current_device().name)))",
    )
    reference.write_text(source)
    ((exercise, solution),) = solutions.correct_solutions([find_exercise(folder)])
    check = solutions.check_solution(exercise, solution, "local", lambda _: None)
    assert (check.state, check.score, check.identical_values) == (state, 100, 0), check
    steps = [failure.step for failure in check.failures]
    assert steps == ["Comparing the card's outputs with the virtual GPU's"] * (state == "failed")


@pytest.mark.slow
def test_the_file_says_how_far_an_interrupted_run_got(forward_card, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    forward_card()
    monkeypatch.setattr("warpgrade.judge.card.stable_times", interrupt)
    exercises = [find_exercise("roofline"), find_exercise(small_copy("vector-add", tmp_path, SIZE))]
    references = [solutions.correct_solutions([exercise])[0] for exercise in exercises]
    with pytest.raises(KeyboardInterrupt):
        run.calibrate(references, "local", out := tmp_path / "card.json")
    found = json.loads(out.read_text())
    assert (found["status"], found["step"]) == (
        "running",
        "vector-add/reference: Timing on the card",
    )
    assert [(check["exercise"], check["state"]) for check in found["solutions"]] == [
        ("roofline", "ok")
    ]


@pytest.mark.slow
def test_a_cu_file_is_checked_or_said_to_be_skipped(
    forward_card, cuda_toolchain, tmp_path, monkeypatch
):
    forward_card()
    folder = small_copy("vector-add", tmp_path, "{n: 4096}", "good_cuda.cu")
    _, in_cpp = solutions.correct_solutions([find_exercise(folder)])
    check = solutions.check_solution(*in_cpp, "local", lambda _: None)
    assert (check.state, check.identical_values) == ("ok", check.output_values), check
    monkeypatch.setenv("WARPGRADE_TOOLCHAINS", str(tmp_path))
    check = solutions.check_solution(*in_cpp, "local", lambda _: None)
    assert (check.state, "warpgrade install cuda" in check.note) == ("skipped", True)


def test_no_card_is_exit_3(tmp_path):
    ran = without_a_card(cwd=tmp_path)
    assert (ran.returncode, ran.stdout) == (3, "")
    assert ran.stderr.startswith("Opening the card: No CUDA card works here")
    assert json.loads((tmp_path / "calibration.json").read_text())["status"] == "no-card"


def test_a_card_that_only_the_sandbox_cannot_open_is_a_failure(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    monkeypatch.setattr(run, "start_driver", lambda: HostCard("GPU-1", works=True))
    found = run.calibrate([], "local", tmp_path / "card.json")
    assert (found.status, found.failure.step) == ("failed", "Opening the card in the sandbox local")


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["--out", "absent/card.json"], "cannot write absent/card.json"),
        (["--out", "."], "ordinary file"),
        (["--all", "matmul"], "not both"),
        (["matmull"], "matmul"),
    ],
)
def test_wrong_arguments_are_exit_2_and_write_nothing(tmp_path, arguments, words):
    ran = without_a_card(*arguments, cwd=tmp_path)
    assert (ran.returncode, words in ran.stderr, list(tmp_path.iterdir())) == (2, True, [])


def test_the_standard_set_is_solutions_that_a_card_times():
    standard = solutions.standard_solutions()
    assert len(standard) == sum(map(len, solutions.STANDARD_SET.values()))
    assert {solution.path.suffix for _, solution in standard} == {".py", ".cu"}
    assert all(exercise.spec.speed.size.cuda for exercise, _ in standard)


@pytest.mark.parametrize(
    "right, correlation",
    [([1, 5, 6, 99], 1), ([4, 3, 2, 1], -1), ([1, 3, 2, 4], 0.8), ([1, 1, 2, 2], 0.8**0.5)],
)
def test_rank_correlation(right, correlation):
    assert spearman([1, 2, 3, 4], right) == pytest.approx(correlation)
