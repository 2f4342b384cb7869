"""The cell magic: its options, the cell as a file, and what a notebook's user must be told."""

import argparse
import re
import shlex
import sys
import tempfile
import typing
from collections.abc import Callable
from pathlib import Path

from IPython.core.error import UsageError as MagicError
from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.core.magic import Magics, cell_magic, magics_class
from IPython.core.magic_arguments import MagicArgumentParser

from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import find_exercise
from warpgrade.judge.grading import grade
from warpgrade.judge.request import SandboxChoice
from warpgrade.practice.notebook.output import CellOutput
from warpgrade.practice.progress import ProgressFile
from warpgrade.protocol.control import DeviceChoice
from warpgrade.result import Result
from warpgrade.text import printable

CELL_FILE = "cell.py"

_UNDEFINED = re.compile(r"name '?(\w+)'? is not defined")
_USAGE = "%%warpgrade EXERCISE [--device DEVICE] [--sandbox SANDBOX] [--seed N]"


def load_ipython_extension(shell: InteractiveShell) -> None:
    magics = WarpgradeMagics(shell)
    shell.register_magics(magics)
    shell.events.register("pre_run_cell", magics.note_cell)
    # Below the first line, IPython reads `%%warpgrade` as a line magic of this name.
    shell.register_magic_function(_misplaced, "line", "%warpgrade")


def _misplaced(line: str) -> None:
    raise MagicError("%%warpgrade must be the first line of its cell, above even a comment.")


@magics_class
class WarpgradeMagics(Magics):
    shell: InteractiveShell
    _blank_lines_above = 0

    def note_cell(self, info: ExecutionInfo) -> None:
        """IPython drops blank lines above a magic, but the editor still numbers them."""
        raw = info.raw_cell or ""
        self._blank_lines_above = raw[: len(raw) - len(raw.lstrip())].count("\n")

    @cell_magic
    def warpgrade(self, line: str, cell: str) -> None:
        """Grade this cell, which defines `solve`, and show the report.

        %%warpgrade EXERCISE [--device auto|cuda|virtual] [--sandbox auto|docker|local|none]
                             [--seed N]

        The cell is graded on its own, as a file would be, and is not run in the notebook.
        """
        options = _parse(line)
        # A blank line stands for the magic's own, so that lines count as they do in the cell.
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
            # The choice is still `auto` only if it came to no sandbox.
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
        file = Path(folder, CELL_FILE)
        file.write_text(source, encoding="utf-8", errors="replace")
        result = grade(
            options.exercise,
            file,
            device=options.device,
            sandbox=options.sandbox,
            seed=options.seed,
            progress=progress,
        )
    ProgressFile(_warn).note_result(find_exercise(options.exercise), result, None)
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
