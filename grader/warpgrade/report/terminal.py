"""A result in the terminal: the tests, the findings with their source lines, and the score."""

from collections.abc import Iterator, Mapping

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from warpgrade.findings import Finding
from warpgrade.report.wording import account_of, first_failure, hint_for
from warpgrade.result import Result, evidence_of
from warpgrade.text import printable, source_line

MAX_FINDINGS_SHOWN = 3
MAX_FAILURES_LISTED = 8
MAX_PRINTED_LINES = 20

_PASS, _FAIL = Text("pass", "green"), Text("FAIL", "bold red")

_COLOURS = {"error": "bold red", "advice": "bold yellow"}


def render_result(result: Result) -> RenderableType:
    sections = (_heading, _printed, _failures, _findings, _parts, _hint, _total)
    blocks = [block for section in sections for block in section(result)]
    return Group(*[piece for block in blocks for piece in ("", block)][1:])


def _heading(result: Result) -> Iterator[RenderableType]:
    evidence, device = evidence_of(result), result.device
    title = Text.assemble((printable(evidence.title), "bold"), f"  {printable(evidence.main)}")
    where = device.name + (f", because {device.note}" if device.note else "")
    setting = f"Device: {where}\nSandbox: {result.sandbox}   Seed: {result.seed}"
    yield Group(title, Text(printable(setting), "dim"))


def _printed(result: Result) -> Iterator[RenderableType]:
    if lines := result.printed.rstrip().splitlines():
        shown = lines[:MAX_PRINTED_LINES]
        if len(lines) > len(shown):
            shown.append(f"... ({len(lines) - len(shown):,} more lines)")
        yield Group(Text("Your program printed:", "dim"), _indented("\n".join(shown)))


def _failures(result: Result) -> Iterator[RenderableType]:
    """List the tests if only some failed, since which ones passed is a clue."""
    ran = [test for test in result.tests if not test.skipped]
    failed = [test for test in ran if not test.passed]
    if not failed or len(failed) == len(ran):
        return
    listed = ran if len(ran) <= 2 * MAX_FAILURES_LISTED else failed[:MAX_FAILURES_LISTED]
    lines = [Text.assemble(_PASS if test.passed else _FAIL, f"  {test.title}") for test in listed]
    if more := sum(test not in listed for test in failed):
        lines.append(Text(f"      and {more} more", "dim"))
    yield Group(*lines)


def _findings(result: Result) -> Iterator[RenderableType]:
    """Show the findings. A wrong answer is shown only without any, as they are its likely cause."""
    for finding in result.findings[:MAX_FINDINGS_SHOWN]:
        yield render_finding(finding, evidence_of(result).sources)
    if len(result.findings) > MAX_FINDINGS_SHOWN:
        more = len(result.findings) - MAX_FINDINGS_SHOWN
        yield Text(f"{more} more are listed by --format json.", "dim")
    if not result.findings and (wrong := first_failure(result)):
        heading = Text.assemble(("wrong answer", "bold red"), f"  {wrong.title}")
        yield Group(heading, _indented(wrong.message))


def _parts(result: Result) -> Iterator[RenderableType]:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for part in result.parts:
        colour = "green" if part.score == part.max_score else "yellow" if part.score else "red"
        points = Text(f"{part.score:g} / {part.max_score:g}", colour)
        table.add_row(part.name.capitalize(), points, Text(printable(account_of(result, part))))
    yield table


def _hint(result: Result) -> Iterator[RenderableType]:
    if hint := hint_for(result):
        yield Text.assemble(("Hint: ", "bold"), printable(hint))


def _total(result: Result) -> Iterator[RenderableType]:
    total = f"Score: {result.score:g} / {result.max_score:g}"
    if result.status == "passed":
        yield Text(f"{total}. Full marks.", "bold green")
    else:
        yield Text(total, "bold")


def _indented(text: str) -> RenderableType:
    return Padding(Text(printable(text)), (0, 0, 0, 3), expand=False)


def render_finding(finding: Finding, sources: Mapping[str, str]) -> RenderableType:
    """Show what happened, where, the evidence, and what to try.

    `sources` holds the text of each file by the name that findings give it.
    """
    return Group(
        _finding_heading(finding),
        *_evidence(finding, sources),
        Padding(Text(printable(finding.message)), (0, 0, 0, 3), expand=False),
    )


def _finding_heading(finding: Finding) -> Text:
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
