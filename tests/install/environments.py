"""Making an environment as a user would, and running Warpgrade in it."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from tests.machine import lacking

# These would lead a command back to the environment of the tests.
_OURS = ("PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "UV_PYTHON")


def run(*command, cwd, variables=None):
    kept = {name: value for name, value in os.environ.items() if name not in _OURS}
    environment = kept | (variables or {})
    words = list(map(str, command))
    return subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True)


def check(*command, cwd):
    done = run(*command, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def find_python(version):
    found = run("uv", "python", "find", "--system", "--no-project", version, cwd="/")
    if found.returncode:
        lacking(f"There is no Python {version}. See .ci/pythons.")
    return found.stdout.strip()


@dataclass(frozen=True)
class Installation:
    command: tuple
    """What stands for `warpgrade`."""
    folder: Path
    variables: dict = field(default_factory=dict)

    def run(self, *arguments):
        return run(*self.command, *arguments, cwd=self.folder, variables=self.variables)

    def json(self, *arguments):
        """The exit status and the output."""
        done = self.run(*arguments, "--format", "json")
        assert done.stdout, done.stderr
        return done.returncode, json.loads(done.stdout)

    def grade(self, exercise, file, sandbox="local"):
        return self.json("grade", exercise, file, "--sandbox", sandbox, "--device", "virtual")
