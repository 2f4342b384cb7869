"""What the pictures show, against values worked out by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.report.html.results import copy, launch, mismatch_in, strided
from warpgrade.findings import Finding, Place
from warpgrade.model.cards import load_card
from warpgrade.protocol.ledger import Ledger, LineProfile, Request
from warpgrade.report.costs import line_costs
from warpgrade.report.html.listing import listings
from warpgrade.report.html.roofline import roofline
from warpgrade.report.html.timeline import timeline
from warpgrade.report.html.warp import warp_pictures
from warpgrade.report.html.wrong_map import wrong_map
from warpgrade.text import display_line, split_lines

SOURCES = {"mine.py": "first\nsecond\n"}
FIRST = Place("mine.py", 1)
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def picture_of(request):
    ledger = Ledger((launch(0, 1, lines=[LineProfile(FIRST, {}, 1, request)]),))
    (picture,) = warp_pictures(line_costs(ledger.launches), SOURCES)
    return picture


def cells_of(drawn):
    cells = np.full((drawn.rows, drawn.columns), "", object)
    for each in drawn.runs:
        cells[each.row, each.column : each.column + each.length] = each.state
    return cells


def test_a_line_is_summed_over_launches_and_keeps_its_worst_request():
    counters = {"global_requests": 1, "global_sectors": 4}
    good = LineProfile(FIRST, counters, 1, strided("global", 4, 4))
    bad = LineProfile(FIRST, counters | {"global_sectors": 32}, 2, strided("global", 64, 32))
    unplaced = LineProfile(None, {}, 1)
    ledger = Ledger((launch(0, 1, lines=[good]), launch(1, 4, lines=[bad, unplaced])))
    costs = line_costs(ledger.launches)
    assert list(costs) == [FIRST]
    assert (costs[FIRST].share, costs[FIRST].worst_request.cost) == (0.75, 32)
    assert {each.name: each.value for each in costs[FIRST].counter_values}[
        "sectors_per_request"
    ] == 18


def test_coalesced_lanes_fill_four_neighbouring_sectors():
    picture = picture_of(strided("global", 4, 4))
    assert [len(sector.pieces) for sector in picture.sectors] == [8] * 4
    assert picture.sectors[1].lanes == "lanes 8\N{EN DASH}15"
    assert not any(sector.follows_gap for sector in picture.sectors)


def test_strided_lanes_have_a_sector_each():
    picture = picture_of(strided("global", 4096, 32))
    assert [sector.pieces for sector in picture.sectors] == [((0, 4),)] * 32
    assert (picture.stride, picture.fewest) == (4096, 4)
    assert [sector.follows_gap for sector in picture.sectors] == [False] + [True] * 31


def test_idle_lanes_touch_nothing():
    picture = picture_of(Request("global", 8, (None,) * 31 + (40,), 1))
    assert [(sector.lanes, sector.pieces) for sector in picture.sectors] == [("lane 31", ((8, 8),))]
    assert (picture.active_lanes, picture.stride, picture.fewest) == (1, None, 1)


@pytest.mark.parametrize(
    "stride, width, depths",
    [
        (128, 4, [32] + [0] * 31),
        (132, 4, [1] * 32),
        (0, 4, [1] + [0] * 31),
        (8, 8, [2] * 32),
        (1, 1, [1] * 8 + [0] * 24),
    ],
)
def test_words_stack_up_in_their_banks(stride, width, depths):
    assert list(picture_of(strided("shared", stride, max(depths), width)).bank_depths) == depths


def test_the_map_tells_unwritten_from_wrong():
    drawn = wrong_map(mismatch_in((2, 3), wrong=np.s_[0, 2], unwritten=np.s_[1, :2]))
    expected = [["right", "right", "wrong"], ["unwritten", "unwritten", "right"]]
    assert cells_of(drawn).tolist() == expected
    assert (drawn.right, drawn.wrong, drawn.unwritten) == (3, 1, 2)


@quick
@given(st.lists(st.integers(2, 130), min_size=1, max_size=3) | st.just([70_001]), st.data())
def test_one_wrong_value_marks_one_cell_however_large_the_output(shape, data):
    index = tuple(data.draw(st.integers(0, extent - 1)) for extent in shape)
    drawn = wrong_map(mismatch_in(shape, wrong=index))
    assert np.argwhere(cells_of(drawn) == "wrong").tolist() == [list(drawn.first)]
    assert max(drawn.rows, drawn.columns) <= 48


def test_a_kernel_at_the_bandwidth_limit_lies_on_the_slope():
    card = load_card("a100")
    moved = card.dram_bytes_per_second
    ledger = Ledger((launch(0, 1),), counters={"flops": moved / 12, "dram_bytes": moved})
    drawn = roofline(ledger, Ledger((launch(0, 2),), counters=ledger.counters), "a100")
    yours, reference = drawn.points
    assert (yours.bandwidth, reference.bandwidth) == pytest.approx((1, 0.5))
    assert yours.arithmetic == pytest.approx(yours.intensity / drawn.plot.ridge)


@quick
@given(st.integers(0, 10**13), st.integers(0, 10**10))
def test_every_point_is_inside_the_frame(flops, moved):
    ledger = Ledger((launch(0, 1e-3),), counters={"flops": flops, "dram_bytes": moved})
    drawn = roofline(ledger, None, "a100")
    assert (drawn.plot is None) == (not flops or not moved)
    if plot := drawn.plot:
        assert 0 <= plot.x_axis.at(drawn.points[0].intensity) <= 1
        assert 0 <= plot.y_axis.at(drawn.points[0].arithmetic) <= 1


def test_each_stream_has_a_track_on_one_axis():
    entries = (copy("upload", 10, 12, 77), launch(12, 14, 77), copy("upload", 12, 14, 5))
    drawn = timeline(Ledger(entries), Ledger((launch(0, 8),)))
    spans = {each.name: [(b.kind, b.start, b.end) for b in each.bars] for each in drawn.tracks}
    assert spans == {
        "stream 1": [("launch", 0.25, 0.5), ("upload", 0, 0.25)],
        "stream 2": [("upload", 0.25, 0.5)],
    }
    assert [(each.count, each.seconds) for each in drawn.activities] == [(2, 4), (1, 2)]


def test_thousands_of_launches_and_streams_stay_a_small_picture():
    entries = tuple(launch(n, n + 1, n // 100, f"kernel{n % 30}") for n in range(10_000))
    drawn = timeline(Ledger(entries), None)
    assert len(drawn.tracks) == 10
    assert sum(len(track.bars) for track in drawn.tracks) < 300
    assert len(drawn.activities) + drawn.more_activities == 30


def test_a_long_file_shows_the_lines_near_its_findings():
    finding = Finding("race", "", file="big.py", line=5000)
    (listing,) = listings({"big.py": "x = 1\n" * 9000}, "big.py", [finding], {})
    assert [line.number for line in listing.lines] == [*range(1, 8), *range(4994, 5007)]


@quick
@given(st.text("ab \t\n\r\x0c\x00'\"#\\(/*\u2028\ufeff"), st.sampled_from(["a.py", "a.cu"]))
def test_highlighting_changes_no_text(source, file):
    (listing,) = listings({file: source}, file, [], {})
    shown = ["".join(token.text for token in line.tokens) for line in listing.lines]
    assert shown == list(map(display_line, split_lines(source.rstrip())))


def test_cuda_in_a_string_is_not_greyed_out_as_a_docstring_is():
    source = '"""Mine."""\nk = RawKernel(\n    """\n__global__ void k() {}\n"""\n)'
    (listing,) = listings({"a.py": source}, "a.py", [], {})
    assert [listing.lines[index].tokens[0].style for index in (0, 3)] == ["comment", ""]
