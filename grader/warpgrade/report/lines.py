"""The source lines that cost most, with their counters, as a table for the terminal."""

from collections.abc import Sequence
from pathlib import PurePath

from rich.table import Table
from rich.text import Text

from warpgrade.protocol.ledger import Entry
from warpgrade.report.costs import line_costs
from warpgrade.text import printable

MAX_ROWS = 8

_COLUMNS = {
    "instructions": ("warp\ninstructions", ",.0f"),
    "active_lanes": ("active\nlanes", ".1f"),
    "sectors_per_request": ("sectors/\nrequest", ".1f"),
    "bank_conflicts": ("bank\nconflicts", ",.0f"),
}


def costliest_lines(launches: Sequence[Entry]) -> Table:
    ranked = sorted(line_costs(launches).items(), key=lambda item: -item[1].seconds)
    table = Table(box=None, pad_edge=False)
    table.add_column("line", overflow="fold")
    for heading in ("modelled\nshare", *(heading for heading, _ in _COLUMNS.values())):
        table.add_column(heading, justify="right")
    for place, cost in ranked[:MAX_ROWS]:
        counters = cost.counters
        table.add_row(
            Text(printable(f"{PurePath(place.file).name}:{place.line}")),
            f"{cost.share:.0%}",
            *(
                format(counters[n], form) if n in counters else ""
                for n, (_, form) in _COLUMNS.items()
            ),
        )
    return table
