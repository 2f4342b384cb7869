"""The replays behind an explanation: what they find, and that their work is bounded."""

import numpy as np
import pytest

from tests.device.virtual.bench import Bench
from warpgrade.device.virtual.tracing import replays
from warpgrade.protocol.control import FindOrigin, Replay
from warpgrade.protocol.tracing import Thread

SOURCE = """extern "C" __global__ void twice(const int* a, int* out) {
    __shared__ int tile[64];
    int t = threadIdx.x, i = blockIdx.x * 64 + t;
    tile[t] = a[i];
    __syncthreads();
    out[i] = 2 * tile[63 - t];
}"""


@pytest.fixture
def origin_of():
    """Asks where out[70] came from, and also gives the number of replays that took."""
    bench, launches = Bench(), []
    a, out, module = bench.put(np.arange(128, dtype=np.int32)), bench.empty(128), bench.load(SOURCE)

    def replay():
        launches.append(None)
        bench.launch(module, 2, 64, a, out)

    def ask(value):
        launches.clear()
        request = FindOrigin(Replay(()), out.address + 4 * 70, np.int32(value).tobytes(), "int32")
        return bench.backend.find_origin(request, replay), len(launches)

    return ask


def test_a_value_leads_to_its_writer_and_on_through_shared_memory(origin_of):
    found, _ = origin_of(2 * 121)
    (write,) = found.writes
    assert (write.thread, write.place.line, write.value) == ("thread 6 of block 1", 6, "242")
    (read,) = write.reads.listed
    assert (read.element, read.value) == ("tile[57]", "121")
    assert "121" in read.copy_of


def test_a_value_that_the_replay_does_not_give_is_not_explained(origin_of):
    assert origin_of(7) == (None, 1)


def test_when_the_work_runs_out_the_answer_so_far_stands(origin_of, monkeypatch):
    whole, needed = origin_of(242)
    monkeypatch.setattr(replays, "MAX_WORK", 3_000_000)
    partial, made = origin_of(242)
    assert (made, needed) == (1, 4)
    assert (partial.writes[0].thread, partial.trace) == (whole.writes[0].thread, None)
    monkeypatch.setattr(replays, "MAX_WORK", 0)
    assert origin_of(242) == (None, 0)


@pytest.mark.parametrize("settings", [{}, {"counters": True}])
def test_following_a_thread_changes_no_value_finding_or_counter(settings):
    def outcome(thread):
        bench = Bench(**settings)
        bench.backend.follow(thread)
        a, out = bench.empty(128), bench.empty(128)
        bench.launch(SOURCE.replace("__syncthreads();", "if (a[i]) __syncwarp();"), 2, 64, a, out)
        profile, traces = bench.backend.last_cost().profile, bench.backend.follow(None)
        assert len(traces) == bool(thread)
        return profile, bench.get(out).tolist(), bench.findings()

    followed = outcome(Thread((1, 0, 0), (40, 0, 0)))
    assert followed[2]
    assert followed == outcome(None)
