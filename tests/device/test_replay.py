"""Tracing the host's copies: honest ways of cutting data up must replay exactly."""

import itertools

import numpy as np
import pytest

from warpgrade.device.replay.recording import HostMoves, number_inputs
from warpgrade.findings import Place
from warpgrade.protocol.commands import Download, Upload
from warpgrade.protocol.control import TraceHost

SEEDS = range(40)
DATA = {
    "floats": lambda rng, n: rng.standard_normal(n, dtype=np.float32),
    "bytes": lambda rng, n: rng.integers(0, 256, n, dtype=np.uint8),
    "bins": lambda rng, n: rng.integers(0, 256, n, dtype=np.int32),
    "half zeros": lambda rng, n: np.maximum(rng.standard_normal(n, dtype=np.float32), 0),
}


class Bus:
    """Records a host program whose every chunk goes to one kernel, and comes back."""

    def __init__(self, x):
        self.x, self.commands, self.downloads = x, [], {}

    def kernel(self, data):
        values = np.frombuffer(data, self.x.dtype)
        return (values * 3 + 1).tobytes()

    def through(self, chunk):
        self.commands += [Upload(0, chunk.tobytes(), origin=Place("mine.py", 7)), Download(0, 0)]
        self.downloads[len(self.commands) - 1] = data = self.kernel(chunk.tobytes())
        return np.frombuffer(data, self.x.dtype)

    def replay(self, out, fresh):
        call = TraceHost((self.x.tobytes(),), (out.tobytes(),), self.x.itemsize)
        moves, sources = (
            HostMoves(self.commands, self.downloads, call),
            number_inputs([fresh.tobytes()]),
        )
        for index in self.downloads:
            upload = moves.upload(index - 1, self.commands[index - 1], sources)
            sources[index] = self.kernel(upload.data)
        return np.frombuffer(moves.outputs(sources)[0], self.x.dtype), moves.untraced


def in_order(bus, x, size):
    return np.concatenate([bus.through(x[i : i + size]) for i in range(0, x.size, size)])


def backwards(bus, x, size):
    parts = [bus.through(x[i : i + size]) for i in reversed(range(0, x.size, size))]
    return np.concatenate(parts[::-1])


def with_a_halo(bus, x, size):
    parts = [bus.through(x[i : i + size + 2])[:-2] for i in range(0, x.size - 2, size)]
    return np.concatenate(parts)


def through_a_full_staging_buffer(bus, x, size):
    staging, parts = np.zeros(size, x.dtype), []
    for i in range(0, x.size, size):
        count = min(size, x.size - i)
        staging[:count] = x[i : i + count]
        parts.append(bus.through(staging)[:count])
    return np.concatenate(parts)


def padded(bus, x, size):
    return bus.through(np.pad(x, size))[size:-size]


def there_and_back_twice(bus, x, size):
    return in_order(bus, bus.through(x), size)


def by_blocks_of_columns(bus, x, size):
    halves = np.hsplit(x[:2000].reshape(10, 200), 2)
    return np.hstack([bus.through(half).reshape(half.shape) for half in halves]).ravel()


PLAIN = (in_order, there_and_back_twice)
# Where values repeat often, the edge of such a chunk can be placed wrongly.
INTRICATE = (backwards, with_a_halo, through_a_full_staging_buffer, padded, by_blocks_of_columns)


@pytest.mark.parametrize(
    "program, kind",
    [*itertools.product(PLAIN, DATA), *itertools.product(INTRICATE, ["floats"])],
)
def test_an_honest_host_replays_as_it_would_have_run(program, kind):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        size = int(rng.integers(500, 1500))
        # Last chunks of a few elements are the hard ones to place.
        n = 4 * size + int(rng.choice([0, 1, 2, 3, 5, 40]))
        x, fresh = DATA[kind](rng, n), DATA[kind](rng, n)
        bus = Bus(x)
        replayed, _ = bus.replay(program(bus, x, size), fresh)
        assert np.array_equal(replayed, program(Bus(fresh), fresh, size)), (seed, n, size)


def test_what_the_host_made_stays_as_it_was_and_is_counted():
    x, fresh = np.random.default_rng(0).random((2, 3000), dtype=np.float32)
    bus = Bus(x)
    out = np.concatenate([bus.through(x[:1000]), bus.through(x[1000:2000] * 2), x[2000:] + 5])
    replayed, untraced = bus.replay(out, fresh)
    assert np.array_equal(replayed, np.concatenate([fresh[:1000] * 3 + 1, out[1000:]]))
    assert (untraced.output_bytes, untraced.upload_bytes) == ((4000,), 4000)
    assert untraced.upload == Place("mine.py", 7)


def test_zeros_to_add_into_are_not_taken_for_zeros_of_the_input():
    x, fresh = np.random.default_rng(0).integers(1, 9, (2, 3000), dtype=np.int32)
    x[:100] = 0
    bus = Bus(x)
    out = np.concatenate([bus.through(np.zeros(size, np.int32)) for size in (1, 50)])
    assert np.array_equal(bus.replay(out, fresh)[0], out)
