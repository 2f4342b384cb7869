"""A result in the terminal: the tests, the findings with their source lines, and the score."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from warpgrade.findings import WRONG_VALUE
from warpgrade.report.findings import render_finding
from warpgrade.report.wording import explain_part, hint_for, part_label, wrong_answers
from warpgrade.result import Result, by_entry, evidence_of
from warpgrade.text import printable

MAX_FINDINGS_SHOWN = 3
MAX_FAILURES_LISTED = 8
MAX_PRINTED_LINES = 20
_MAX_LABEL_COLUMNS = 30

_PASS, _FAIL = Text("pass", "green"), Text("FAIL", "bold red")


def render_result(result: Result) -> RenderableType:
    sections = (_heading, _printed, _verdicts, _parts, _hint, _total)
    blocks = [block for section in sections for block in section(result)]
    return Group(*[piece for block in blocks for piece in ("", block)][1:])


def _heading(result: Result) -> Iterator[RenderableType]:
    evidence, device = evidence_of(result), result.device
    title = Text.assemble((printable(evidence.title), "bold"), f"  {printable(evidence.main)}")
    where = device.name + (f", because {device.note}" if device.note else "")
    setting = f"Device: {where}\nSandbox: {result.sandbox}   Seed: {result.seed}"
    setting += f"\n{result.note}" if result.note else ""
    yield Group(title, Text(printable(setting), "dim"))


def _printed(result: Result) -> Iterator[RenderableType]:
    if lines := result.printed.rstrip().splitlines():
        shown = lines[:MAX_PRINTED_LINES]
        if len(lines) > len(shown):
            shown.append(f"... ({len(lines) - len(shown):,} more lines)")
        yield Group(Text("Your program printed:", "dim"), _indented("\n".join(shown)))


def _verdicts(result: Result) -> Iterator[RenderableType]:
    """A file that does not load fails every part alike, which is shown once."""
    titles: dict[object, list[str]] = {}
    verdicts = {}
    for title, own in by_entry(result):
        has_run = not all(test.skipped for test in own.tests)
        titles.setdefault(key := (own.findings, has_run and own.tests), []).append(title)
        verdicts[key] = [*_failures(own), *_findings(own)]
    for key, blocks in verdicts.items():
        if blocks and result.entries:
            yield Text(printable(", ".join(titles[key])), "bold underline")
        yield from blocks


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
    """Likely causes come first. After an error, the wrong answer's own message is left out."""
    sources = evidence_of(result).sources
    causes = [finding for finding in result.findings if finding.kind != WRONG_VALUE]
    yield from (render_finding(finding, sources) for finding in causes[:MAX_FINDINGS_SHOWN])
    if len(causes) > MAX_FINDINGS_SHOWN:
        yield Text(f"{len(causes) - MAX_FINDINGS_SHOWN} more are listed by --format json.", "dim")
    for wrong in wrong_answers(result):
        heading = Text.assemble(("wrong answer", "bold red"), f"  {wrong.title}")
        yield Group(heading, _indented(wrong.message))
    yield from (render_finding(it, sources) for it in result.findings if it.kind == WRONG_VALUE)


def _parts(result: Result) -> Iterator[RenderableType]:
    table = Table.grid(padding=(0, 2))
    table.add_column(max_width=_MAX_LABEL_COLUMNS)
    table.add_column(justify="right", no_wrap=True)
    table.add_column(overflow="fold")
    for part in result.parts:
        colour = "green" if part.score == part.max_score else "yellow" if part.score else "red"
        points = Text(f"{part.score:g} / {part.max_score:g}", colour)
        label = Text(printable(part_label(result, part)))
        table.add_row(label, points, Text(printable(explain_part(result, part))))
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
