import numpy as np
import pytest


def check_steps(run, rng, n):
    """Returns the ledger's entries for what crossed the bus."""
    x = rng.standard_normal(n + 1, dtype=np.float32)
    answer = run(x=x)
    answer.assert_close(out=np.diff(x))
    moves = [entry for entry in answer.ledger.entries if entry.kind in ("upload", "download")]
    assert all(move.managed for move in moves), (
        "Some data crossed the bus outside managed memory. Use cudaMallocManaged and plain memcpy."
    )
    return moves


def check_prefetched(moves, kind, advice):
    late = sum(move.size for move in moves if move.kind == kind and move.managed == "on-demand")
    assert not late, f"{late:,} bytes moved only when they were touched. {advice}"


def test_three_steps(run, rng):
    check_steps(run, rng, 3)


def test_the_input_is_prefetched(run, rng):
    advice = "Prefetch the whole input to the GPU, once the host has filled it."
    check_prefetched(check_steps(run, rng, 3000), "upload", advice)


def test_the_result_is_prefetched(run, rng):
    advice = "Prefetch the whole result to the host, after the launch."
    check_prefetched(check_steps(run, rng, 3000), "download", advice)


@pytest.mark.speed
def test_at_the_speed_size(run, rng, n):
    check_steps(run, rng, n)
