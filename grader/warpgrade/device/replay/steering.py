"""Finds what the host sent that depends on the data, by comparing two recordings of one call.

A value that is the same on both inputs does not, and nor does a loop's counter.
"""

import bisect
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from warpgrade.device.replay.recording import Recording
from warpgrade.findings import Place
from warpgrade.languages import LANGUAGES
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.control import CONTROL_BYTES

WORD_BYTES = 4
_MOST_READS_IN_A_ROUND = 4
_NOT_CODE = re.compile(rb"^[ \t]*(?:\.file|\.loc|\.b8|//).*|_Z[\w$]+|\$str.*", re.MULTILINE)

_Site = tuple[type, Place | None, str, int]
"""A kind of command, its line, its kernel and the number of bytes that it sends."""


@dataclass(frozen=True)
class _Send:
    index: int
    """Of its command in the recording."""
    reads_before: int
    data: bytes


class _Sends:
    """All that the host sent in one recording."""

    def __init__(self, recording: Recording) -> None:
        self.short: dict[_Site, list[_Send]] = defaultdict(list)
        self.long: dict[Place | None, list[_Send]] = defaultdict(list)
        self._sizes = recording.sizes | recording.scratch
        self._starts = sorted(self._sizes)
        reads, moves = 0, recording.host_moves
        for index, command in enumerate(recording.commands):
            kernel = ""
            if isinstance(command, cmd.Launch):
                kernel, data = command.title or command.kernel, command.parameters
            elif isinstance(command, cmd.Upload):
                data = moves.made_on_host(index, command.data) if moves else command.data
            elif isinstance(command, cmd.Fill):
                data = command.pattern
            else:
                reads += isinstance(command, cmd.Download)
                continue
            send = _Send(index, reads, data)
            if kernel or len(data) <= CONTROL_BYTES:
                self.short[type(command), command.origin, kernel, len(data)].append(send)
            else:
                self.long[command.origin].append(send)

    def are_pointers(self, sends: Sequence[_Send], offset: int) -> bool:
        values = {int.from_bytes(send.data[offset : offset + 8], "little") for send in sends}
        return all(map(self._is_address, values - {0}))

    def _is_address(self, value: int) -> bool:
        start = self._starts[bisect.bisect_right(self._starts, value) - 1] if self._starts else 0
        return start <= value <= start + self._sizes.get(start, -1)


class Comparison:
    def __init__(self, earlier: Recording, latest: Recording) -> None:
        self._earlier, self._latest = earlier, latest
        self._before, self._now = _Sends(earlier), _Sends(latest)

    def dependent_words(self) -> dict[int, list[int]]:
        """By command of the latest recording, the offsets of words that depend on the data."""
        found: dict[int, list[int]] = {}
        for site in sorted(self._now.short.keys() & self._before.short.keys(), key=self._first):
            if offsets := list(self._dependent_offsets(site)):
                found.update((send.index, offsets) for send in self._now.short[site])
        return found

    def dependent_upload(self) -> int | None:
        """The first upload of more than a few values that depend on the data."""
        for origin, sends in self._now.long.items():
            before = self._before.long.get(origin, [])
            if not _agree(*([send.data for send in each] for each in (before, sends))):
                for old, new in zip(before, sends, strict=False):
                    if not (old.data.startswith(new.data) or new.data.startswith(old.data)):
                        return new.index
        return None

    def rebuilt_launch(self, ptx: Mapping[int, bytes]) -> int | None:
        """The first launch whose kernel was compiled with other constants than before.

        A language that compiles its arguments into a kernel does so for honest programs too.
        """
        codes: dict[int, bytes] = {}

        def code_of(recording: Recording, send: _Send) -> bytes:
            launch = recording.commands[send.index]
            assert isinstance(launch, cmd.Launch)
            if launch.module not in codes:
                code = _NOT_CODE.sub(b"", ptx[launch.module])
                codes[launch.module] = hashlib.sha256(code).digest()
            return b"" if _is_specialised(launch.kernel) else codes[launch.module]

        for site, sends in self._now.short.items():
            if site[0] is cmd.Launch and site in self._before.short:
                known = {code_of(self._earlier, send) for send in self._before.short[site]}
                if known.isdisjoint(code_of(self._latest, send) for send in sends):
                    return sends[0].index
        return None

    def _first(self, site: _Site) -> int:
        return self._now.short[site][0].index

    def _dependent_offsets(self, site: _Site) -> Iterator[int]:
        before, now = self._before.short[site], self._now.short[site]
        reads = np.array([send.reads_before for send in (*before, *now)])
        for number, column in enumerate(_words([*before, *now]).T):
            offset, values = number * WORD_BYTES, column.tolist()
            if _agree(values[: len(before)], values[len(before) :]) or _counts_rounds(
                column, reads
            ):
                continue
            pair = offset - offset % 8
            if not (self._before.are_pointers(before, pair) and self._now.are_pointers(now, pair)):
                yield offset


def _words(sends: Sequence[_Send]) -> NDArray[np.int32]:
    """A row for each send."""
    padding = bytes(-len(sends[0].data) % WORD_BYTES)
    words = np.frombuffer(b"".join(send.data + padding for send in sends), np.int32)
    return words.reshape(len(sends), words.size // len(sends))


def _agree(first: Sequence[object], second: Sequence[object]) -> bool:
    """Whether new values come in the same order, for as long as both loops go on."""
    return all(a == b for a, b in zip(dict.fromkeys(first), dict.fromkeys(second), strict=False))


def _counts_rounds(values: NDArray[np.int32], reads: NDArray[np.int64]) -> bool:
    """Whether a word is the number of the round, as in a kernel that only some rounds launch."""
    steps = range(1, _MOST_READS_IN_A_ROUND + 1)
    return any(np.ptp(reads - step * values.astype(np.int64)) == 0 for step in steps)


def _is_specialised(kernel: str) -> bool:
    symbols = (language.symbols for language in LANGUAGES.values())
    return any(each.is_specialised and each.generated.match(kernel) for each in symbols)
