"""The `%%warpgrade` cell magic: grades a cell as a file, and shows the report below it."""

import argparse
import html
import io
import re
import shlex
import sys
import tempfile
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Self

from IPython.core.error import UsageError as MagicError
from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.core.magic import Magics, cell_magic, magics_class
from IPython.core.magic_arguments import MagicArgumentParser
from IPython.display import DisplayHandle
from rich.console import Console

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.grading import grade
from warpgrade.judge.request import SandboxChoice
from warpgrade.practice.progress import ProgressFile
from warpgrade.protocol.control import DeviceChoice
from warpgrade.report.html.page import render_page
from warpgrade.report.terminal import render_result
from warpgrade.result import Result
from warpgrade.submission.sources import suffix_for
from warpgrade.text import printable

CELL_STEM = "cell"

_UNDEFINED = re.compile(r"name '?(\w+)'? is not defined")
_USAGE = "%%warpgrade EXERCISE [--device DEVICE] [--sandbox SANDBOX] [--seed N]"

TEXT_COLUMNS = 100
# The frame keeps the notebook's styles and the report's apart, and no script may run inside it.
# A handler outside the frame fits it to the report. If that is stripped, the frame scrolls.
_FRAME = (
    '<iframe title="Warpgrade report" sandbox="allow-same-origin" '
    'style="width: 100%; height: 720px; border: 0; border-radius: 8px" '
    'onload="const body = this.contentDocument.body; new ResizeObserver(() => '
    "{{ if (body.offsetHeight) this.style.height = body.offsetHeight + 2 + 'px' }})"
    '.observe(body)" srcdoc="{page}"></iframe>'
)


def load_ipython_extension(shell: InteractiveShell) -> None:
    magics = WarpgradeMagics(shell)
    shell.register_magics(magics)
    shell.events.register("pre_run_cell", magics.count_blank_lines)
    # Below the first line, IPython reads `%%warpgrade` as a line magic of this name.
    shell.register_magic_function(_misplaced, "line", "%warpgrade")


def _misplaced(line: str) -> None:
    raise MagicError("%%warpgrade must be the first line of its cell, above even a comment.")


@magics_class
class WarpgradeMagics(Magics):
    shell: InteractiveShell
    _blank_lines_above = 0

    def count_blank_lines(self, info: ExecutionInfo) -> None:
        """IPython drops blank lines above a magic, but the editor still numbers them."""
        raw = info.raw_cell or ""
        self._blank_lines_above = raw[: len(raw) - len(raw.lstrip())].count("\n")

    @cell_magic
    def warpgrade(self, line: str, cell: str) -> None:
        """Grade this cell, which defines `solve` in Python or CUDA C++, and show the report.

        %%warpgrade EXERCISE [--device auto|cuda|virtual] [--sandbox auto|docker|local|none]
                             [--seed N]

        The cell is graded on its own, as a file would be, and is not run in the notebook.
        """
        options = _parse(line)
        # A blank line replaces the magic's own, so that line numbers match the cell's.
        source = "\n" * (self._blank_lines_above + 1) + cell
        with CellOutput(self.shell) as output:
            try:
                result = _grade_source(source, options, output.show_step)
            except UsageError as error:
                raise MagicError(printable(str(error))) from None
            except OSError as error:
                raise MagicError(f"The cell could not be saved for grading: {error}") from None
            except KeyboardInterrupt:
                raise MagicError("Grading was interrupted.") from None
            # The result still says `auto` only if no sandbox could be chosen.
            if result.sandbox == "auto" and sys.platform == "linux":
                raise MagicError(_no_sandbox(line, result))
            output.show_result(result)
        self._explain_undefined_names(result)

    def _explain_undefined_names(self, result: Result) -> None:
        messages = " ".join(finding.message for finding in result.findings)
        if names := sorted(set(_UNDEFINED.findall(messages)) & self.shell.user_ns.keys()):
            _warn(
                f"The cell is graded on its own, so it cannot see {', '.join(names)} from another "
                "cell. Copy the import or definition into this one."
            )


def _parse(line: str) -> argparse.Namespace:
    parser = MagicArgumentParser("%%warpgrade")
    parser.add_argument("exercise", metavar="EXERCISE")
    parser.add_argument("--device", choices=typing.get_args(DeviceChoice), default="auto")
    parser.add_argument("--sandbox", choices=typing.get_args(SandboxChoice), default="auto")
    parser.add_argument("--seed", type=int)
    try:
        return parser.parse_args(shlex.split(line, comments=True))
    except (MagicError, ValueError) as error:
        raise MagicError(printable(f"{error}\nUsage: {_USAGE}")) from None


def _grade_source(
    source: str, options: argparse.Namespace, progress: Callable[[str], None]
) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, CELL_STEM + suffix_for(source))
        file.write_text(source, encoding="utf-8", errors="replace")
        result = grade(
            options.exercise,
            file,
            device=options.device,
            sandbox=options.sandbox,
            seed=options.seed,
            progress=progress,
        )
    ProgressFile(_warn).record_result(find_exercise(options.exercise), result, None)
    return result


def _no_sandbox(line: str, result: Result) -> str:
    words = shlex.join([*shlex.split(line, comments=True), "--sandbox", "none"])
    return printable(
        f"The cell was not graded, because there is no sandbox here. {result.error}\n\n"
        "Code that you would run in this notebook anyway needs none. To grade it unconfined, "
        f"change the first line of the cell to:\n\n    %%warpgrade {words}"
    )


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


class CellOutput:
    """The output below the cell: each step while grading, and then the report in its place."""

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
