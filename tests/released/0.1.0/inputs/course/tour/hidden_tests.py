"""Between them, these use all that the manual offers a hidden test."""

import numpy as np
import pytest
from tour_data import STEP


@pytest.fixture
def x(rng):
    return rng.integers(0, 100, 2048, dtype=np.int32)


def test_the_outputs(run, x):
    """The output and the returned value"""
    answer = run(step=STEP, x=x)
    answer.assert_equal(out=x + STEP)
    answer.assert_close(out=x + STEP)
    assert np.array_equal(answer["out"], x + STEP), "out is wrong"
    answer.assert_returns({"length": 2048})
    assert answer.returned == {"length": 2048}


def test_the_ledger(run, x):
    ledger = run(step=STEP, x=x).ledger
    (upload,) = (entry for entry in ledger.entries if entry.kind == "upload")
    (download,) = (entry for entry in ledger.entries if entry.kind == "download")
    (launch,) = ledger.launches
    assert (upload.size, upload.pinned, download.size, download.pinned) == (8192, True, 8192, False)
    assert upload.stream == launch.stream != 0
    assert (upload.device, upload.source_device, launch.device) == (0, 0, 0)
    assert (launch.kernel, launch.grid, launch.block) == ("add", (16, 1, 1), (128, 1, 1))
    assert ledger.counters["launches"] == 1
    assert ledger.counters["bytes_to_device"] == 8192


def test_the_timings(run, x):
    ledger = run(step=STEP, x=x).ledger
    for timing in ledger.timings:
        assert timing.seconds > 0
        assert [entry.kind for entry in ledger.entries[timing.first : timing.last]] == ["launch"]


@pytest.mark.speed
def test_the_counters_of_a_launch(run, rng, n):
    x = rng.integers(0, 2**30, n, dtype=np.int32)
    answer = run(step=STEP, x=x)
    answer.assert_equal(out=x + STEP)
    for launch in answer.ledger.launches:
        if launch.profile:
            assert launch.profile.counters["global_store_requests"] == n // 32
