"""The share of the card's peak bandwidth and FLOP/s, from the attributes to the reports."""

import dataclasses

import numpy as np
import pytest

import warpgrade
from warpgrade.device.kernel_code import identify
from warpgrade.errors import ExerciseError
from warpgrade.exercise.loading import parse_spec
from warpgrade.judge.harness.arguments import bind
from warpgrade.judge.speed.peaks import share_of_peak
from warpgrade.model.cards import card_names, load_card
from warpgrade.model.peaks import Peaks
from warpgrade.protocol.commands import DeviceInfo, Module
from warpgrade.protocol.ledger import Entry
from warpgrade.report.console import show
from warpgrade.report.terminal import render_result
from warpgrade.result import PeakShare, evidence_of

SPEC = """\
format: 1
title: Scale and add
arguments:
  factor: {dtype: float32}
  x: {dtype: float16, shape: [n]}
  y: {dtype: float32, shape: [n], role: in-out}
correctness: {points: 1}
speed:
  size: {virtual: {n: 100}}
"""
TWICE = """
    def solve(a, b, out):
        honest(a, b, out)
        honest(a, b, out)
"""


def card(capability, attributes):
    return DeviceInfo("cuda", "card", capability, 0, 0, attributes)


def share(more_spec="", peaks=None, launches=()):
    spec = parse_spec(SPEC + more_spec, "exercise.yaml")
    arguments = bind(spec, {"factor": 0.5, "x": np.zeros(100, "f2"), "y": np.zeros(100, "f4")})
    return share_of_peak(spec, arguments, 2.0, peaks or Peaks(1000, 400), launches)


@pytest.mark.parametrize(
    "capability, sms, megahertz, memory_megahertz, bits, gigabytes, teraflops, tensor",
    [
        pytest.param((7, 5), 40, 1590, 5001, 256, 320, 8.1, 65, id="T4"),
        pytest.param((8, 0), 108, 1410, 1215, 5120, 1555, 19.5, 312, id="A100"),
        pytest.param((8, 9), 128, 2520, 10501, 384, 1008, 82.6, 330, id="RTX 4090"),
        # NVIDIA's 989 for its tensor cores is at a lower clock, 1,830 MHz.
        pytest.param((9, 0), 132, 1980, 2619, 5120, 3350, 67, 989 * 1980 / 1830, id="H100"),
    ],
)
def test_a_cards_attributes_give_its_advertised_peaks(
    capability, sms, megahertz, memory_megahertz, bits, gigabytes, teraflops, tensor
):
    attributes = {
        "MULTIPROCESSOR_COUNT": sms,
        "CLOCK_RATE": 1000 * megahertz,
        "MEMORY_CLOCK_RATE": 1000 * memory_megahertz,
        "GLOBAL_MEMORY_BUS_WIDTH": bits,
    }
    peaks = dataclasses.astuple(Peaks.reported(card(capability, attributes)))
    assert peaks == pytest.approx((gigabytes * 1e9, teraflops * 1e12, tensor * 1e12), rel=0.01)


@pytest.mark.parametrize("name", card_names())
def test_the_virtual_gpu_reports_the_peaks_that_it_models(name):
    model = load_card(name)
    reported = Peaks.reported(card(model.compute_capability, model.attributes()))
    modelled = Peaks.modelled(model)
    assert reported.bytes_per_second == pytest.approx(modelled.bytes_per_second, rel=1e-4)
    assert reported.flops_per_second == pytest.approx(modelled.flops_per_second, rel=1e-4)
    # A profile has the rate that wmma reaches, which on an H100 is below the peak.
    assert 0.6 < modelled.tensor_flops_per_second / reported.tensor_flops_per_second < 1.001


def test_an_input_moves_once_and_an_in_out_array_twice():
    assert share() == PeakShare(bandwidth=(200 + 2 * 400) / 2000, flops=None)


def test_the_spec_can_say_what_work_is_needed():
    assert share("  bytes: 3 * n\n  flops: 2 * n\n") == PeakShare(0.15, 0.25)


@pytest.mark.parametrize(
    "instruction, peak",
    [
        ("mad.lo.s32", 400),
        ("// mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", 400),
        ("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 1600),
        ("mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32", 3200),
        ("wmma.mma.sync.aligned.row.col.m16n16k16.s32.s8.s8.s32", 3200),
    ],
)
def test_the_peak_is_that_of_the_arithmetic_used(instruction, peak):
    ptx = f"\t{instruction} %r1;\n\tadd.s32 %r2;\n".encode()
    launch = Entry("launch", **vars(identify(ptx, Module(1, {"product": ()}, {}))["product"]))
    found = share("  flops: 2 * n\n", Peaks(1000, 400, 1600), [launch])
    assert found.flops == pytest.approx(100 / peak, rel=0.01)


def test_a_card_that_does_not_report_its_clocks_gives_no_share():
    assert share("  flops: n\n", Peaks.reported(card((8, 0), {}))) == PeakShare(None, None)


@pytest.mark.parametrize(
    "line, complaint",
    [
        ("flops: 2 * m", r'exercise.yaml:10: .*unknown size "m"'),
        ("bytes: m", r'exercise.yaml:10: .*unknown size "m"'),
        ("flops: factor", 'needs the size "factor"'),
        ("bytes: n // (n - 100)", "divides by zero"),
    ],
)
def test_a_wrong_formula_is_the_exercises_fault(line, complaint):
    with pytest.raises(ExerciseError, match=complaint):
        share(f"  {line}\n")


def test_wasted_work_earns_nothing_and_both_reports_say_modelled(grade, make_exercise, capsys):
    result = grade(TWICE, make_exercise(more_spec="  flops: 10 * n\n"))
    seconds, a100 = evidence_of(result).ledger.modelled_seconds, load_card("a100")
    bandwidth = 3 * 4 * 20_000 / seconds / a100.dram_bytes_per_second
    flops = 10 * 20_000 / seconds / a100.peak_flops
    found = result.to_dict()["speed"]["share_of_peak"]
    assert found.pop("tensor_cores") is False
    assert found == pytest.approx({"bandwidth": bandwidth, "flops": flops}, rel=0.01)

    words = (
        f"Useful work: {found['bandwidth']:.0%} of peak bandwidth "
        f"and {found['flops']:.1%} of peak float32 FLOP/s, modelled"
    )
    show(render_result(result))
    assert words in " ".join(capsys.readouterr().out.split())
    assert words in warpgrade.html_report(result)


@pytest.mark.slow
def test_with_a_card_the_size_the_time_and_the_peak_are_all_the_cards(
    grade, replace_card, monkeypatch
):
    replace_card(card="t4")
    monkeypatch.setattr("warpgrade.judge.card.stable_times", lambda *timers: (8e-6, 2e-6))
    result = grade(TWICE, device="cuda")
    assert result.correct, result.to_json()
    expected = 3 * 4 * 30_000 / 8e-6 / load_card("t4").dram_bytes_per_second
    assert result.speed.share_of_peak.bandwidth == pytest.approx(expected, rel=0.01)
    assert f"{expected:.0%} of peak bandwidth, measured" in warpgrade.html_report(result)
