"""What appears below the cell: each step while grading, and then the report in its place."""

import html
import io
from typing import Self

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import DisplayHandle
from rich.console import Console

from warpgrade.report.html.page import render_page
from warpgrade.report.terminal import render_result
from warpgrade.result import Result
from warpgrade.text import printable

TEXT_COLUMNS = 100

# The frame keeps the notebook's styles and the report's apart, and no script may run inside it.
# It is fitted to the report from outside; where that handler is stripped, it scrolls instead.
_FRAME = (
    '<iframe title="Warpgrade report" sandbox="allow-same-origin" '
    'style="width: 100%; height: 720px; border: 0; border-radius: 8px" '
    'onload="const body = this.contentDocument.body; new ResizeObserver(() => '
    "{{ if (body.offsetHeight) this.style.height = body.offsetHeight + 2 + 'px' }})"
    '.observe(body)" srcdoc="{page}"></iframe>'
)


class CellOutput:
    def __init__(self, shell: InteractiveShell) -> None:
        # A terminal cannot redraw its output, and would print every step.
        self._can_redraw = hasattr(shell, "kernel")
        self._handle = DisplayHandle()
        self._shows_step = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._shows_step:
            self._show({"text/plain": ""})

    def show_step(self, step: str) -> None:
        if self._can_redraw:
            self._show({"text/plain": f"{printable(step)}..."})
            self._shows_step = True

    def show_result(self, result: Result) -> None:
        page = html.escape(render_page(result, framed=True))
        self._show({"text/html": _FRAME.format(page=page), "text/plain": _as_text(result)})
        self._shows_step = False

    def _show(self, formats: dict[str, str]) -> None:
        if self._shows_step:
            self._handle.update(formats, raw=True)
        else:
            self._handle.display(formats, raw=True)


def _as_text(result: Result) -> str:
    if result.status == "error":
        return printable(f"{result.error}\nThis is no fault of the cell, so it has no score.")
    text = io.StringIO()
    console = Console(file=text, width=TEXT_COLUMNS, color_system=None, force_jupyter=False)
    console.print(render_result(result), highlight=False)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
