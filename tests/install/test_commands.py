"""Every command that the docs, `doctor` or an error give to install Python packages resolves."""

import ast
import importlib.util
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.install.environments import check, run
from warpgrade import service
from warpgrade.doctor import benchmark, cards, software
from warpgrade.doctor.checks import pip
from warpgrade.doctor.probes import ProbeFailure
from warpgrade.doctor.probes.driver import Driver, Gpu
from warpgrade.doctor.probes.toolkit import Toolkit
from warpgrade.errors import UsageError
from warpgrade.paths import PACKAGE

pytestmark = pytest.mark.slow

# To the end of the command, in a page, a script or a string.
COMMAND = re.compile(r"(?:pip|uv tool) install ((?:(?!</| &&| +#)[^`\n])+)")
OPTIONS = re.compile(r"--(python|target) \S+|--[\w-]+")


def requirements_in(text, source):
    for arguments in COMMAND.findall(text.replace("\\\n", " ")):
        words = shlex.split(OPTIONS.sub("", arguments))
        yield tuple(re.sub(r"^(SOURCE|\.)", str(source), word) for word in words)


def assert_resolve(commands, home):
    """In an empty environment, since a package that is installed already resolves by itself."""
    check("uv", "venv", "--python", sys.executable, "env", cwd=home)

    def complaint(requirements):
        done = run("uv", "pip", "install", "--dry-run", "--python", "env", *requirements, cwd=home)
        return done.stderr if done.returncode else None

    by_name = [word for words in commands for word in words if re.match(r"warpgrade\b[^@]*$", word)]
    assert by_name == [], "Warpgrade is on no index, and that name there could be anybody's"
    with ThreadPoolExecutor(4) as pool:
        assert list(filter(None, pool.map(complaint, commands))) == []


def test_those_that_are_written_out(repository, tmp_path):
    patterns = ("*.md", "grader/*.py", "templates/*.html", "templates/*.txt")
    files = check("git", "ls-files", *patterns, ":!tests", cwd=repository).splitlines()
    texts = ((repository / name).read_text() for name in files)
    commands = {each for text in texts for each in requirements_in(text, repository)}
    assert commands >= {(str(repository),), ("rapidfuzz",), ("docker",)}
    assert_resolve(commands, tmp_path)


def remedies(monkeypatch):
    """What is said on machines with each thing wrong, with CUDA 12's packages and with 13's."""
    broken = ProbeFailure("NoCublas", "broken")
    compiled = {"numba": broken, "cupy": broken}
    monkeypatch.setattr(benchmark, "run_probe", lambda *_, **__: broken)
    for series, bindings in ((12, "12.9.11"), (13, "13.0.3")):
        bare = {"cuda-bindings": bindings}
        old = bare | {"numba": "0.60", f"cupy-cuda{series}x": "14.2.0"}
        whole = software.installed_versions() | bare
        for versions in ({}, bare, old, whole, bare | {"cupy": "13"}, old | {"cupy-cuda11x": "13"}):
            yield from software.check_packages(versions, compiled)
        toolkit = Toolkit((series, 4), (series, 0), "", ((8, 0),))
        for found in (broken, toolkit, Toolkit((11, 0), (11, 0), "", ())):
            yield software.check_toolkit(found, bare)
        gpus = tuple(Gpu("", "", 2**30, each, 1, ()) for each in ((7, 0), (11, 0)))
        yield from cards.check_cards(Driver((13, 0), gpus), broken, toolkit, series)
        yield from benchmark._matmuls_on_card(gpus[0], series, broken)


def calls_of_pip():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            match node:
                case ast.Call(ast.Name("pip"), [ast.Constant("install" | "reinstall"), *rest]):
                    yield (str(file), node.lineno), rest


def test_those_that_are_made_for_the_machine(repository, tmp_path, monkeypatch):
    reached = set()

    def note_call(frame, event, _):
        if event == "call" and frame.f_code is pip.__code__:
            reached.add((frame.f_back.f_code.co_filename, frame.f_back.f_lineno))

    sys.setprofile(note_call)
    try:
        said = [each.remedy for each in remedies(monkeypatch)]
        monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
        with pytest.raises(UsageError) as refusal:
            service.require_extra()
    finally:
        sys.setprofile(None)
        monkeypatch.undo()
    commands = set(requirements_in("\n".join([*said, str(refusal.value)]), repository))
    for place, arguments in calls_of_pip():
        if all(isinstance(each, ast.Constant) for each in arguments):
            commands.add(tuple(each.value for each in arguments))
        else:
            assert place in reached, "add a machine that needs this command to `remedies`"
    assert_resolve(commands, tmp_path)
