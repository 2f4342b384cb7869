import pytest

from warpgrade.advice import advise
from warpgrade.device.context import Context
from warpgrade.device.virtual.backend import VirtualBackend
from warpgrade.findings import Place
from warpgrade.protocol import commands as cmd

SIZE = 2**16


def advised_lines(*steps):
    """Each step is a line: an upload of one byte repeated, a fill with one, or a download."""
    session = Context(VirtualBackend())
    arrays = [session.execute(cmd.Allocate(SIZE)) for _ in range(2)]
    for line, (verb, array, *byte) in enumerate(steps, 1):
        at, origin = arrays[array], Place("mine.py", line)
        commands = {
            "up": cmd.Upload(at, bytes(byte) * SIZE, origin=origin),
            "fill": cmd.Fill(at, bytes(byte), SIZE, origin=origin),
            "down": cmd.Download(at, SIZE, origin=origin),
        }
        session.execute(commands[verb])
    return sorted(finding.line for finding in advise(session.read_ledger().entries))


@pytest.mark.parametrize(
    "steps, lines",
    [
        ([("up", 0, 1), ("fill", 0, 2), ("down", 0)], []),
        ([("up", 0, 1), ("down", 0)], [2]),
        ([("up", 0, 1), ("up", 1, 1)], [2]),
        ([("up", 0, 1), ("up", 0, 2)], []),
        ([("fill", 0, 1), ("down", 0), ("up", 1, 1)], [3]),
        ([("fill", 0, 1), ("down", 0), ("down", 0)], [3]),
        ([("fill", 0, 1), ("fill", 1, 1), ("down", 0), ("down", 1)], []),
    ],
)
def test_only_bytes_that_have_crossed_before_are_needless(steps, lines):
    assert advised_lines(*steps) == lines
