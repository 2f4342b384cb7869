"""The memory pool and event timing, as a program sees them."""

ARRAYS = """
    import cupy as cp
    def solve():
        for _ in range(3):
            kept = None
            kept = cp.empty(100, cp.uint8)
"""
EVENTS = """
    import numpy as np
    from numba import cuda
    def solve():
        start, stop = cuda.event(), cuda.event()
        data = cuda.to_device(np.zeros(1000))
        start.record()
        data.copy_to_device(np.ones(1000))
        stop.record()
        %s
        print(start.elapsed_time(stop))  # <- here
"""


def sizes(graded):
    return [entry.size for entry in graded.ledger.entries if entry.kind == "allocate"]


def test_the_pool_serves_only_a_program_that_names_it(fresh_runner):
    plain = fresh_runner.grade(ARRAYS)
    assert (sizes(plain), plain.ledger.counters["held_device_bytes"]) == ([100] * 3, 0)
    pooled = fresh_runner.grade(ARRAYS + "        print(cp.get_default_memory_pool().used_bytes())")
    assert (sizes(pooled), pooled.ledger.counters["held_device_bytes"]) == ([512], 512)
    assert pooled.outcome.printed == "512\n"


def test_the_ledger_has_what_was_timed(runner):
    graded = runner.grade(EVENTS % "stop.synchronize()")
    (timing,) = graded.ledger.timings
    (timed,) = graded.ledger.entries[timing.first : timing.last]
    assert timing.seconds == timed.modelled_end - timed.modelled_start > 0
    assert abs(float(graded.outcome.printed) / 1000 / timing.seconds - 1) < 1e-6


def test_an_event_has_no_time_until_it_is_waited_for(runner):
    runner.grade(EVENTS % "").assert_blames("exception", "CUDA_ERROR_NOT_READY", "synchronize()")
