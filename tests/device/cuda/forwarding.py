"""Gives card jobs the forwarded driver. Those in the local sandbox keep all their confinement.

As a script, `forwarding.py FOLDER ARGUMENT...` is the `warpgrade` command with that card.
"""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from warpgrade.sandbox.environment import library_folders
from warpgrade.sandbox.local import LocalSandbox, NoSandbox

_STARTS = {kind: kind.start for kind in (LocalSandbox, NoSandbox)}


def write_card(folder, **traits):
    """Write the module that replaces the device's, in a folder that a job may read."""
    (folder / "nvidia").mkdir(parents=True, exist_ok=True)
    shutil.copy(Path(__file__).with_name("forwarded_card.py"), folder)
    (folder / "the_card.py").write_text(f"import forwarded_card\nforwarded_card.main(**{traits})\n")


class ForwardCard:
    def __init__(self, folder, patch):
        self._folder, self._patch = folder, patch

    def __call__(self, **traits):
        write_card(self._folder, **traits)
        self.install()

    def install(self):
        def start(sandbox, job):
            job = replace(job, module="the_card") if job.gpu else job
            return _STARTS[type(sandbox)](sandbox, job)

        for kind in _STARTS:
            self._patch.setattr(kind, "start", start)
        self._patch.setattr(sys, "path", [*sys.path, str(self._folder)])
        self.forget_library()

    def forget_library(self):
        library_folders.cache_clear()

    def command(self, *arguments):
        command = [sys.executable, "-P", __file__, self._folder, *arguments]
        return subprocess.run(command, capture_output=True, text=True)


if __name__ == "__main__":
    from warpgrade.cli import main

    ForwardCard(Path(sys.argv.pop(1)), pytest.MonkeyPatch()).install()
    main()
