"""The report of `warpgrade run`: in the terminal, and as the JSON of `--report`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from warpgrade.findings import Place, finding_to_dict
from warpgrade.protocol.ledger import Entry
from warpgrade.report.costs import line_costs
from warpgrade.report.findings import render_finding
from warpgrade.report.traces import render_trace
from warpgrade.script.execution import Run, read_source
from warpgrade.text import counted, printable

REPORT_FORMAT = 1
MAX_LAUNCH_ROWS = 40
MAX_LINE_ROWS = 8

_LINE_COLUMNS = {
    "instructions": ("warp\ninstructions", ",.0f"),
    "active_lanes": ("active\nlanes", ".1f"),
    "sectors_per_request": ("sectors/\nrequest", ".1f"),
    "bank_conflicts": ("bank\nconflicts", ",.0f"),
}


def report_json(run: Run) -> dict[str, Any]:
    return {
        "format": REPORT_FORMAT,
        "findings": [finding_to_dict(each) | {"count": each.count} for each in run.findings],
        "launches": [_launch_json(launch) for launch in run.launches],
        "not_profiled": [{"routine": each.name, **_place_json(each.place)} for each in run.on_host],
    }


def _place_json(place: Place | None) -> dict[str, Any]:
    return {"file": place.file if place else None, "line": place.line if place else None}


def _launch_json(launch: Entry) -> dict[str, Any]:
    shape = {"kernel": launch.kernel, "grid": launch.grid, "block": launch.block}
    described = {**shape, **_place_json(launch.origin), "device": launch.device}
    if profile := launch.profile:
        described |= {
            "modelled_seconds": profile.modelled_seconds,
            "limiter": profile.limiter,
            "counters": profile.counters,
            "lines": [
                _place_json(line.place)
                | {"modelled_seconds": line.modelled_seconds, "counters": line.counters}
                for line in profile.lines
            ],
        }
    return described


def show_report(run: Run) -> None:
    console = Console(file=sys.__stderr__, highlight=False)
    needed = run.files if run.findings or run.traces else {}
    sources = {name: read_source(path) for name, path in needed.items()}
    for trace in run.traces:
        console.print("", render_trace(trace, sources), sep="\n", soft_wrap=True)
    if run.is_trace_cut:
        console.print(Text("\nThe trace is long, so it ends with this launch.", "dim"))
    for part in _parts(run, sources):
        console.print(part)


def _parts(run: Run, sources: Mapping[str, str]) -> Iterator[RenderableType]:
    for finding in run.findings:
        yield from ("", render_finding(finding, sources))
    if any(launch.profile for launch in run.launches):
        yield from ("", _launch_table(run.launches), "", _line_table(run.launches))
    yield ""
    if run.on_host:
        names = ", ".join(dict.fromkeys(routine.name for routine in run.on_host))
        yield Text(f"Done on the host, and not profiled: {names}.", "dim")
    yield _summary(run)


def _summary(run: Run) -> Text:
    errors = sum(finding.severity == "error" for finding in run.findings)
    launches = counted(len(run.launches), "launch", "launches")
    where = "on the card, which checks no kernel" if run.on_card else "on the virtual GPU"
    verdict = f"{errors or 'no'} error{'' if errors == 1 else 's'}"
    if run.interrupted:
        return Text(f"warpgrade: interrupted after {launches}, with {verdict} so far", "yellow")
    return Text(f"warpgrade: {verdict} in {launches} {where}", "red" if errors else "green")


def _launch_table(launches: tuple[Entry, ...]) -> Table:
    table = Table(box=None, pad_edge=False, caption_justify="left")
    table.add_column("kernel", overflow="fold")
    table.add_column("grid\nblock")
    for heading in ("modelled\ntime", "sectors/\nrequest", "bank\nconflicts"):
        table.add_column(heading, justify="right")
    table.add_column("limited by")
    for launch in launches[:MAX_LAUNCH_ROWS]:
        if profile := launch.profile:
            origin = f"\nline {launch.origin.line}" if launch.origin else ""
            origin += f"\ndevice {launch.device}" if any(each.device for each in launches) else ""
            table.add_row(
                Text.assemble(printable(launch.kernel), (origin, "dim")),
                f"{_dimensions(launch.grid)}\n{_dimensions(launch.block)}",
                f"{profile.modelled_seconds * 1e6:,.1f} µs",
                f"{profile.counters.get('sectors_per_request', 0):.1f}",
                f"{profile.counters.get('bank_conflicts', 0):,.0f}",
                profile.limiter,
            )
    total = sum(launch.profile.modelled_seconds for launch in launches if launch.profile)
    table.caption = f"{total * 1e6:,.1f} µs in all, modelled: no card was timed."
    if len(launches) > MAX_LAUNCH_ROWS:
        table.caption += f" {len(launches) - MAX_LAUNCH_ROWS:,} more launches are in --report."
    return table


def _dimensions(sizes: tuple[int, ...]) -> str:
    while len(sizes) > 1 and sizes[-1] == 1:
        sizes = sizes[:-1]
    return "x".join(map(str, sizes))


def _line_table(launches: Sequence[Entry]) -> Table:
    ranked = sorted(line_costs(launches).items(), key=lambda item: -item[1].seconds)
    table = Table(box=None, pad_edge=False)
    table.add_column("line", overflow="fold")
    for heading in ("modelled\nshare", *(heading for heading, _ in _LINE_COLUMNS.values())):
        table.add_column(heading, justify="right")
    for place, cost in ranked[:MAX_LINE_ROWS]:
        counters = cost.counters
        table.add_row(
            Text(printable(f"{PurePath(place.file).name}:{place.line}")),
            f"{cost.share:.0%}",
            *(
                format(counters[n], form) if n in counters else ""
                for n, (_, form) in _LINE_COLUMNS.items()
            ),
        )
    return table
