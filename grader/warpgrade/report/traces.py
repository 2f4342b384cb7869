"""One thread's steps, as rows for the terminal and for the HTML report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich.text import Text

from warpgrade.protocol.tracing import Action, Trace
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
    file = trace.launch.file if trace.launch else ""
    after_gap, previous = False, None
    for visit in trace.visits:
        place, after_gap = visit.place, after_gap or visit.follows_gap
        source = "".join(lines.get(place.file, [])[place.line - 1 : place.line])
        # Numba gives the def's line to the work of unpacking an argument, wherever that is done.
        is_noise = place == previous or source.lstrip().startswith(("def ", "@"))
        if visit.actions or not is_noise:
            changed, file = place.file if place.file != file else "", place.file
            yield TraceRow(changed, place.line, display_line(source), visit.actions, after_gap)
            after_gap, previous = False, place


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
