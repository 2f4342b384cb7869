"""What the host may read back in order to steer, and the findings for a host that does more."""

import functools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.judge import rules
from warpgrade.judge.session.returned import Returned
from warpgrade.protocol.commands import Span
from warpgrade.protocol.control import CONTROL_BYTES, HostWork
from warpgrade.protocol.ledger import Entry, Ledger

_LEAST_BYTES, _SHARE_OF_INPUTS, _BYTES_A_LAUNCH = 256, 1 / 16, 32
_RULE = (
    "The host may read a few control values, such as a flag or a count, to decide what to launch "
    "next. But nothing that it reads or works out from the data may go into an output."
)
_WHAT_WAS_SENT = {
    "value": (
        "A value that this line sends to the device depends on the data, and ends up in an output. "
        "Keep it in device memory, and let the kernel read it there."
    ),
    "upload": "This line sends the device an array that was worked out from the data on the host.",
    "code": "The kernel that this line launches was compiled with a value from the data in it.",
}


@dataclass(frozen=True)
class Reads:
    """What the device told the host in one call."""

    ledger: Ledger
    inputs: Collection[Span]
    returned: Returned | None
    """None if no returned value is replayed."""
    reference_launches: int | None = None
    """How many launches the reference makes in this test. None for the reference itself."""

    @property
    def downloads(self) -> list[Entry]:
        return [entry for entry in self.ledger.entries if entry.kind == "download"]

    def excess(self) -> Finding | None:
        """The first read beyond a few control values."""
        since_launch = of_inputs = in_all = 0
        latest: dict[Place | None, tuple[int, int]] = {}
        for entry in self._counted():
            size = entry.size if entry.kind == "download" else entry.printed
            since_launch = size + (0 if entry.kind == "launch" else since_launch)
            of_inputs += size * self._is_of_an_input(entry)
            # A flag that reads as it did before tells the host nothing new.
            if size and (entry.printed or latest.get(entry.origin) != (size, entry.checksum)):
                in_all, latest[entry.origin] = in_all + size, (size, entry.checksum)
            limits = (
                (of_inputs, CONTROL_BYTES, "of the inputs"),
                (since_launch, CONTROL_BYTES, "between two launches"),
                (in_all, self._allowance, "in this whole call"),
            )
            for read, allowed, where in limits if size else ():
                if read > allowed:
                    return _too_much(
                        entry, f"{read:,} bytes {where}, and {allowed:,.0f} are allowed"
                    )
        return None

    @functools.cached_property
    def _allowance(self) -> float:
        """Enough for a long loop, and too little to read the data a few bytes at a time."""
        if self.reference_launches is None:
            return math.inf
        of_inputs = sum(span.size for span in self.inputs) * _SHARE_OF_INPUTS
        return _LEAST_BYTES + of_inputs + _BYTES_A_LAUNCH * self.reference_launches

    def round_trip(self) -> Finding | None:
        """For a call that cannot be replayed: data that goes to the host, and then comes back."""
        entries = self.ledger.entries
        reads = (at for at, it in enumerate(entries) if _is_bulk(it, "download"))
        after = entries[next(reads, len(entries)) :]
        comes_back = any(_is_bulk(entry, "upload") for entry in after)
        return self.excess() if comes_back or not self._is_copied() else None

    def _counted(self) -> Sequence[Entry]:
        """After its last launch or upload, the host can change only what it returns."""
        entries, returned = self.ledger.entries, self.returned
        if returned and (returned.on_device or not self._is_copied()):
            return entries
        work = (at for at, it in enumerate(entries, 1) if it.kind not in ("download", "free"))
        return entries[: max(work, default=0)]

    def _is_copied(self) -> bool:
        """Whether the returned value is a copy of what kernels wrote."""
        downloads, returned = self.downloads, self.returned
        return not returned or (
            returned.is_copied
            and not any(self._is_of_an_input(downloads[source]) for source in returned.sources)
        )

    def _is_of_an_input(self, entry: Entry) -> bool:
        is_inside = (0 <= entry.address - span.address < span.size for span in self.inputs)
        return entry.kind == "download" and any(is_inside)


def work_on_host(work: HostWork) -> Finding:
    message = f"{_WHAT_WAS_SENT[work.kind]} {_RULE}"
    return finding_at(work.place, "rule", message, note="sent to the device here")


def _is_bulk(entry: Entry, kind: str) -> bool:
    return entry.kind == kind and entry.size > CONTROL_BYTES


def _too_much(entry: Entry, amounts: str) -> Finding:
    how = "copied" if entry.kind == "download" else "printed"
    message = f"Too much is {how} to the host here: it comes to {amounts}. {_RULE}"
    return rules.at(entry, message, f"data is {how} to the host here")
