"""Restarts a confined job's interpreter from a copy of Warpgrade that its user can read."""

import os
import runpy
import sys
from pathlib import Path
from typing import NoReturn

from warpgrade.paths import PACKAGE
from warpgrade.sandbox.supervisor.bytecode import report_compiled_sources


def restart_from(copy: Path, module: str, sources: int, sockets: list[int]) -> NoReturn:
    """Run `module` from `copy`. `sources` is the pipe for `report_compiled_sources`."""
    for descriptor in (sources, *sockets):
        os.set_inheritable(descriptor, True)
    search = filter(None, [str(copy.parent), os.environ.get("PYTHONPATH")])
    os.environ["PYTHONPATH"] = os.pathsep.join(search)
    # Without /proc, the loader must be told where the interpreter is, to find libpython.
    os.environ["LD_ORIGIN_PATH"] = str(Path(sys.executable).resolve().parent)
    arguments = ["-P", "-m", __name__, module, str(sources), str(PACKAGE)]
    os.execv(sys.executable, [sys.executable, *arguments])


if __name__ == "__main__":
    os.environ.pop("LD_ORIGIN_PATH", None)
    original, pipe = Path(sys.argv.pop()), int(sys.argv.pop())
    os.set_inheritable(pipe, False)
    report_compiled_sources(pipe, original)
    runpy.run_module(sys.argv.pop(), run_name="__main__", alter_sys=True)
