"""One thread's steps, as rows for the terminal and for the HTML report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from rich.text import Text

from warpgrade.findings import Place
from warpgrade.protocol.tracing import Action, Trace, Visit
from warpgrade.text import display_line, printable, split_lines


@dataclass(frozen=True)
class TraceRow:
    file: str
    """Empty if it is the file of the row before."""
    line: int
    source: str
    actions: tuple[Action, ...]
    follows_gap: bool


def trace_rows(trace: Trace, sources: Mapping[str, str]) -> Iterator[TraceRow]:
    """`sources` holds the text of each file by the name that findings give it."""
    lines = {name: split_lines(text) for name, text in sources.items()}

    def source_of(place: Place) -> str:
        return display_line("".join(lines.get(place.file, [])[place.line - 1 : place.line]))

    visits: list[Visit] = []
    after_gap = False
    for visit in trace.visits:
        after_gap |= visit.follows_gap
        # Numba gives the def's line to the work of unpacking an argument, wherever that is done.
        if not visit.actions and source_of(visit.place).lstrip().startswith(("def ", "@")):
            continue
        is_same = visits and visits[-1].place == visit.place and not after_gap
        start = visits.pop() if is_same else Visit(visit.place, (), after_gap)
        visits.append(replace(start, actions=start.actions + visit.actions))
        after_gap = False
    file = trace.launch.file if trace.launch else ""
    for visit in visits:
        place = visit.place
        changed, file = place.file if place.file != file else "", place.file
        yield TraceRow(changed, place.line, source_of(place), visit.actions, visit.follows_gap)


def render_trace(trace: Trace, sources: Mapping[str, str]) -> Text:
    text = Text.assemble(("trace", "bold cyan"), (f"  {trace.thread}", "bold"))
    text.append(f"  in {printable(trace.kernel)}")
    if trace.launch:
        text.append(f", launched at {printable(trace.launch.file)}:{trace.launch.line}")
    for row in trace_rows(trace, sources):
        if row.follows_gap:
            text.append("\n      | ... steps left out ...", "dim")
        if row.file:
            text.append(f"\n      | in {printable(row.file)}:", "dim")
        text.append(f"\n{row.line:>5} | ", "dim").append(row.source)
        indent = " " * (len(row.source) - len(row.source.lstrip()))
        for action in row.actions:
            text.append("\n      | ", "dim")
            text.append(f"{indent}  {action.kind} {printable(action.text)}", "cyan")
    return text
