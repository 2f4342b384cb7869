"""The doctor's report, as text and as JSON."""

import json
from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from warpgrade.doctor.checks import Check
from warpgrade.report.console import say, show
from warpgrade.text import counted, printable

FORMAT = 1

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}
_STATE_WIDTH, _NAME_WIDTH, _GAP = 7, 21, 2


def show_check(check: Check) -> None:
    table = Table.grid()
    table.add_column(width=_STATE_WIDTH + _GAP, no_wrap=True)
    table.add_column(width=_NAME_WIDTH + _GAP, no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row(
        Text(check.state, _STYLES[check.state]), check.name, Text(printable(check.detail))
    )
    show(table)
    if check.remedy:
        say(f"{'':{_STATE_WIDTH + _GAP}}$ {check.remedy}")


def show_summary(problems: int) -> None:
    if problems:
        say(f"\n{counted(problems, 'problem')}. The command under each mends it.")
    else:
        say("\nNo problems: Warpgrade is ready. A note is something that it can do without.")


def as_json(checks: Sequence[Check], healthy: bool) -> str:
    listed = [vars(check) | {"figures": dict(check.figures)} for check in checks]
    return json.dumps({"format": FORMAT, "healthy": healthy, "checks": listed}, indent=2)
