"""The modelled gain over a CPU, in the reports and nowhere else."""

import re

import pytest

import warpgrade
from warpgrade.model.cards import card_names, load_card
from warpgrade.model.peaks import cpu_gain
from warpgrade.report.wording import explain_part

WANTED = "  cpu_gain: true\n"
GAIN = re.compile(r"both modelled: on a whole A100, (\S+) times .* one core and (\S+) times")


@pytest.mark.parametrize("name", card_names())
def test_a_kernel_at_full_bandwidth_gains_the_ratio_of_the_real_bandwidths(name):
    card = load_card(name)
    gain = cpu_gain(10**9, 0, 10**9 / card.dram_bytes_per_second, card)
    assert gain.over_one_core == pytest.approx(card.real_dram_bytes_per_second / 15e9)
    assert gain.over_all_cores == pytest.approx(card.real_dram_bytes_per_second / 100e9)


def test_arithmetic_scales_with_the_cores():
    card = load_card("a100")
    gain = cpu_gain(1, 10**12, 10**12 / card.peak_flops, card)
    assert gain.over_one_core == pytest.approx(19.5e12 / 96e9, rel=0.01)
    assert gain.over_all_cores == pytest.approx(gain.over_one_core / 16)


def test_reports_show_it_when_asked_and_the_json_stays_the_same(grade, make_exercise):
    without = grade("solve = honest")
    shown = grade("solve = honest", make_exercise(more_spec=WANTED))

    for report in (explain_part(shown, shown.parts[-1]), warpgrade.html_report(shown)):
        one_core, all_cores = map(float, GAIN.search(report).groups())
        # The share of the A100's 1,400 GB/s that the kernel reaches, against the CPU's 100.
        assert all_cores == pytest.approx(14 * shown.speed.share_of_peak.bandwidth, rel=0.06)
        assert one_core > 6 * all_cores
    assert "over a CPU" not in warpgrade.html_report(without)
    assert shown.to_dict() | {"hashes": None} == without.to_dict() | {"hashes": None}


def test_it_is_refused_where_it_could_not_be_given(grade, make_exercise):
    exercise = make_exercise(more_spec=WANTED)
    spec = exercise / "exercise.yaml"
    on_host = spec.read_text().replace("role: output", "role: output, memory: host")
    spec.write_text(on_host.replace(", cuda: {n: 30_000}", ""))
    with pytest.raises(warpgrade.ExerciseError, match=r"exercise\.yaml:11: .*on one device"):
        grade("solve = honest", exercise)
