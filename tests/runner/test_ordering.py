import ctypes
import random

import pytest

from warpgrade.runner.driver.host import OwnProcess
from warpgrade.runner.driver.ordering import HostOrder

BLOCKING = {1, 2}
STREAMS = (0, 1, 2, 3)


@pytest.mark.parametrize("seed", range(50))
def test_a_download_arrives_exactly_when_a_chain_of_waits_leads_to_it(seed):
    """Against a model that keeps, for each stream, the set of every copy that comes before it."""
    rng, order = random.Random(seed), HostOrder(OwnProcess())
    for stream in STREAMS[1:]:
        order.add_stream(stream, stream in BLOCKING)
    memory = (ctypes.c_uint8 * 40)()
    before, events, arrived = {stream: set() for stream in STREAMS}, {}, set()

    def reach(stream):
        implied = BLOCKING if stream == 0 else {0} if stream in BLOCKING else set()
        return set().union(*(before[each] for each in {stream, *implied}))

    for step in range(len(memory)):
        stream, action = rng.choice(STREAMS), rng.choice("ccrwws")
        if action == "c":
            order.issue(stream)
            order.defer_copy(True, ctypes.addressof(memory) + step, b"\1", stream, None)
            before[stream] = reach(stream) | {step}
        elif action == "r":
            order.record(step, stream)
            events[step] = before[stream] = reach(stream)
        elif action == "w" and events:
            event = rng.choice(list(events))
            order.wait(stream, event)
            before[stream] = before[stream] | events[event]
        elif action == "s":
            order.host_waited(stream, None)
            arrived |= reach(stream)
        assert {index for index, byte in enumerate(memory) if byte} == arrived
