"""A finding in the terminal. `warpgrade run` shows these too, and need not import `Result`."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from warpgrade.findings import Finding
from warpgrade.text import printable, source_line

_COLOURS = {"error": "bold red", "advice": "bold yellow"}


def render_finding(finding: Finding, sources: Mapping[str, str]) -> RenderableType:
    """Show what happened, where, the evidence, and what to try.

    `sources` holds the text of each file by the name that findings give it.
    """
    return Group(
        _heading(finding),
        *_evidence(finding, sources),
        Padding(Text(printable(finding.message)), (0, 0, 0, 3), expand=False),
    )


def _heading(finding: Finding) -> Text:
    heading = Text.assemble((printable(finding.kind), _COLOURS[finding.severity]))
    if finding.file:
        place = f"{finding.file}:{finding.line}" if finding.line else finding.file
        heading.append(f"  {printable(place)}", "bold")
    if finding.kernel:
        heading.append(f"  in {printable(finding.kernel)}")
    if finding.count > 1:
        heading.append(f"  ({finding.count:,} times)", "dim")
    return heading


def _evidence(finding: Finding, sources: Mapping[str, str]) -> Iterator[RenderableType]:
    """Quote the one or two lines at fault in source order, each above its note."""
    notes_by_line: dict[tuple[str, int], list[str]] = {}
    for file, line, note in (
        (finding.other_file or finding.file, finding.other_line, finding.other_note),
        (finding.file, finding.line, finding.note),
    ):
        if file and line:
            notes_by_line.setdefault((file, line), []).extend(filter(None, [note]))
    rows = Table.grid()
    rows.add_column(style="dim", no_wrap=True)
    rows.add_column(overflow="fold")
    for (file, line), notes in sorted(notes_by_line.items()):
        source = source_line(sources.get(file, ""), line)
        if file != finding.file:
            rows.add_row("      | ", Text(f"in {printable(file)}:", "dim"))
        if source or notes:
            rows.add_row(f"{line:>5} | ", Text(source))
        indent = source[: len(source) - len(source.lstrip())]
        for note in notes:
            indented = Padding(Text(printable(note), "cyan"), (0, 0, 0, min(len(indent), 24)))
            rows.add_row("      | ", indented)
    if rows.row_count:
        yield rows
