"""The thread that `warpgrade run --trace` names."""

import re
from collections.abc import Sequence

from warpgrade.errors import UsageError
from warpgrade.protocol.commands import Dim3
from warpgrade.protocol.ledger import Entry
from warpgrade.protocol.tracing import Thread

_POSITION = r"\(?(\d{1,10}(?:,\d{1,10}){0,2})\)?"
_MAX_LAUNCHES_NAMED = 4


def parse_thread(text: str) -> Thread:
    """Read `3:17` or `1,2:3,4`. An axis that is left out is 0."""
    match = re.fullmatch(f"{_POSITION}:{_POSITION}", text.replace(" ", ""), re.ASCII)
    if not match:
        raise UsageError(
            f'--trace takes BLOCK:THREAD, not "{text[:80]}". Write 3:17 for thread 17 of block 3, '
            "or 1,2:3,4 for thread (3, 4) of block (1, 2)."
        )
    block, index = ([*map(int, each.split(",")), 0, 0] for each in match.groups())
    return Thread((block[0], block[1], block[2]), (index[0], index[1], index[2]))


def why_not_traced(thread: Thread, launches: Sequence[Entry]) -> str:
    """Say why a run gave no trace, and which threads it did have."""
    name = f"thread {_position(thread.index)} of block {_position(thread.block)}"
    own = [launch for launch in launches if not launch.library]
    if not own:
        return f"--trace: the program launched no kernel of its own, so there is no {name}."
    if any(thread.is_in(launch.grid, launch.block) for launch in own):
        return f"--trace: {name} ran no line of your files."
    lasts = dict.fromkeys(
        f"{_last(launch.grid)}:{_last(launch.block)} in {launch.kernel}" for launch in own
    )
    named = ", and ".join(list(lasts)[:_MAX_LAUNCHES_NAMED])
    return f"--trace: no launch has {name}. They count from 0, and the last is {named}."


def _axes(position: Sequence[int]) -> Sequence[int]:
    used = max((axis for axis, each in enumerate(position) if each), default=0) + 1
    return position[:used]


def _position(position: Dim3) -> str:
    axes = _axes(position)
    return str(axes[0] if len(axes) == 1 else axes)


def _last(sides: Dim3) -> str:
    return ",".join(map(str, _axes([side - 1 for side in sides])))
