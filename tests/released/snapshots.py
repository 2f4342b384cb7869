"""What the installed Warpgrade offers to programs, one snapshot for each part of it.

Each function takes a copy of a release's `inputs`, in which it may write.
"""

import argparse
import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import inspect
import json
import os
import re
import sys
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import typer
import yaml

import warpgrade
from tests.released import describe
from tests.released.releases import (
    HERE,
    NO_DOCKER,
    SEED,
    SUBMISSIONS,
    VIRTUAL,
    command,
    copy,
    read_json,
    run,
)

CHECKOUT = HERE.parents[1]

_LEDGER = ("entries", "launches", "counters", "timings")
_ENTRY = ("kind", "size", "stream", "pinned", "device", "source_device", "kernel", "grid", "block")
_TIMING = ("seconds", "first", "last")
"""What the manual offers to hidden tests. The ledger's other attributes are private."""

_PROBE = """
import numpy as np
import pytest
from tests.released.snapshots import seen

@pytest.mark.parametrize("n", [2048])
def test_probe(run, rng, n):
    seen.append((run, rng, run(step=1, x=rng.integers(0, 2**30, n, dtype=np.int32))))
"""
seen = []
"""What the probe was given. Hidden tests run in the process that calls `grade`."""


def python_api(inputs):
    found = {}
    for name in warpgrade.__all__:
        value = getattr(warpgrade, name)
        if dataclasses.is_dataclass(value):
            made = describe.signature(value, typed=False)
            found[name] = {"constructor": made, "attributes": describe.attributes(value)}
        elif inspect.isclass(value):
            bases = [base.__name__ for base in value.__mro__[1:] if _is_public(base)]
            found[name] = {"bases": sorted(bases)}
        else:
            found[name] = describe.signature(value)
    return found


def _is_public(kind):
    return kind.__module__ == "builtins" or kind.__name__ in warpgrade.__all__


def commands(inputs):
    """Of the Typer app that the `warpgrade` script would run."""
    (script,) = importlib.metadata.entry_points(group="console_scripts", name="warpgrade")
    with mock.patch.object(typer.Typer, "__call__", autospec=True) as called:
        with mock.patch("signal.signal"):
            script.load()()
        return describe.command(typer.main.get_command(called.call_args.args[0]))


def notebook_magic(inputs):
    """In a process of its own, since an IPython shell takes over the one that it runs in."""
    code = "from tests.released.snapshots import _print_magic; _print_magic()"
    done = run(sys.executable, "-c", code, cwd=CHECKOUT, IPYTHONDIR=inputs / "ipython")
    return json.loads(done.stdout)


def _print_magic():
    from IPython.core.error import UsageError
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "warpgrade")
    stop = {"autospec": True, "side_effect": UsageError}
    with (
        mock.patch.object(argparse.ArgumentParser, "parse_args", **stop) as parsed,
        contextlib.suppress(UsageError),
    ):
        shell.run_cell_magic("warpgrade", "scale", "pass")
    print(json.dumps({"%%warpgrade": describe.parser(parsed.call_args.args[0])}))


def hidden_tests(inputs):
    probe = copy(inputs / "course/tour", inputs / "probe")
    (probe / "hidden_tests.py").write_text(_PROBE)
    seen.clear()
    assert grade(probe, probe / "solutions/reference.py").correct
    call, rng, answer = seen[0]
    ledgers = [each.ledger for _, _, each in seen]
    entries = [entry for ledger in ledgers for entry in ledger.entries]
    timings = [timing for ledger in ledgers for timing in ledger.timings]
    methods = [name for name in dir(answer) if name.startswith("assert_")]

    def types_of(objects, names):
        kinds = {name: {type(getattr(it, name)).__name__ for it in objects} for name in names}
        return {name: {"gives": sorted(kinds[name])} for name in names}

    return {
        "rng": {"is_a_numpy_generator": isinstance(rng, np.random.Generator)},
        "run": describe.signature(call, typed=False),
        "answer": {
            name: describe.signature(getattr(answer, name), typed=False) for name in methods
        },
        "answer[name]": type(answer["out"]).__name__,
        "answer.returned": type(answer.returned).__name__,
        "ledger": types_of(ledgers, _LEDGER),
        "ledger.counters": sorted({name for ledger in ledgers for name in ledger.counters}),
        "entry": types_of(entries, _ENTRY),
        "entry.kind": sorted({entry.kind for entry in entries}),
        "entry.profile.counters": sorted(
            {name for entry in entries if entry.profile for name in entry.profile.counters}
        ),
        "timing": types_of(timings, _TIMING),
    }


def spec_keys(inputs):
    """From the JSON Schema that `warpgrade new` gives an author."""
    command("new", "fresh", cwd=inputs)
    spec = inputs / "fresh/exercise.yaml"
    schema = read_json(spec.parent / re.search(r"\$schema=(\S+)", spec.read_text())[1])
    return describe.schema(schema, schema)


def variables(inputs):
    """The environment variables that the manual names."""
    manual = "".join(page.read_text("utf-8") for page in (CHECKOUT / "docs").rglob("*.md"))
    return {"documented": sorted(set(re.findall(r"\bWARPGRADE_[A-Z_]+\b", manual)))}


def migrations(inputs):
    """Checksums by file name. The folders are left out, since only the apps' labels are stored."""
    found = {}
    for path in sorted(Path(warpgrade.__file__).parent.rglob("migrations/[0-9]*.py")):
        found.setdefault(path.name, []).append(hashlib.sha256(path.read_bytes()).hexdigest())
    return found


def result_json(inputs):
    with mock.patch.dict(os.environ, NO_DOCKER):
        fault = grade(inputs / "course/scale", inputs / SUBMISSIONS["right"], sandbox="docker")
    assert fault.status == "error"
    return describe.shape(fault.to_dict(), *results(inputs).values())


@functools.cache
def results(inputs):
    exercise = inputs / "course/scale"
    return {name: grade(exercise, inputs / path).to_dict() for name, path in SUBMISSIONS.items()}


def grade(exercise, submission, sandbox="local"):
    return warpgrade.grade(exercise, submission, device="virtual", sandbox=sandbox, seed=SEED)


def list_json(inputs):
    done = command("list", "--format", "json", cwd=inputs / "course", WARPGRADE_DATA=inputs / "no")
    return describe.shape(json.loads(done.stdout))


def run_report_json(inputs):
    return describe.shape(run_report(inputs))


@functools.cache
def run_report(inputs):
    options = ("--profile", "--device", "virtual", "--report", "report.json")
    command("run", *options, "program.py", cwd=inputs, status=1)
    return read_json(inputs / "report.json")


def doctor_json(inputs):
    return describe.shape(json.loads(command("doctor", "--format", "json", cwd=inputs).stdout))


def junit(inputs):
    arguments = ("course/scale", SUBMISSIONS["slow"], "--format", "junit", *VIRTUAL)
    root = ElementTree.fromstring(command("grade", *arguments, cwd=inputs, status=1).stdout)
    return {
        "elements": sorted({f"{it.tag} {name}" for it in root.iter() for name in it.attrib}),
        "properties": sorted(each.get("name") for each in root.iter("property")),
        "cases": sorted(f"{it.get('classname')} {it.get('name')}" for it in root.iter("testcase")),
    }


QUICK = (
    python_api, commands, notebook_magic, hidden_tests, spec_keys, variables, migrations,
    result_json, list_json,
)  # fmt: skip
SLOW = (run_report_json, doctor_json, junit)


def http(instructor, event):
    """This one needs a running service, and the body of a webhook that it has sent."""
    metrics = re.findall(r"^(warpgrade_\w+)(?:\{(\w+)=)?", instructor.get("/metrics").text, re.M)
    return {
        "openapi": describe.openapi(instructor.api("openapi.json")),
        "health": describe.shape(instructor.get("/health").json()),
        "metrics": sorted({" ".join(filter(None, metric)) for metric in metrics}),
        "webhook": describe.shape(event),
    }


def write(release, name, snapshot):
    path = release / "snapshots" / f"{name}.yaml"
    path.parent.mkdir(exist_ok=True)
    # Through JSON, so that no two places share an object, which YAML would write as an alias.
    plain = json.loads(json.dumps(snapshot))
    path.write_text(yaml.safe_dump(plain, default_flow_style=None, width=100, sort_keys=False))


def read(release, name):
    return yaml.safe_load((release / "snapshots" / f"{name}.yaml").read_text())
