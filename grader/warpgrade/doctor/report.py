"""Runs every check in order, and shows the report as text or JSON."""

import json
from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from warpgrade.doctor import cards, grading, software
from warpgrade.doctor.benchmark import run_benchmark
from warpgrade.doctor.checks import Check
from warpgrade.doctor.probes import run_probe
from warpgrade.doctor.probes.driver import Driver, read_driver, read_links
from warpgrade.doctor.probes.toolkit import Compiled, compile_kernel, load_toolkit
from warpgrade.languages import LANGUAGES
from warpgrade.protocol.control import DeviceChoice
from warpgrade.report.console import say, show
from warpgrade.text import counted, printable
from warpgrade.toolchains.optional import INSTALLABLE

FORMAT = 1

_STYLES = {"ok": "green", "note": "yellow", "problem": "bold red"}
_STATE_WIDTH, _NAME_WIDTH, _GAP = 7, 21, 2


def run_checks(benchmark: bool) -> Iterator[Check]:
    versions = software.installed_versions()
    series = software.cuda_series(versions)
    included = software.INCLUDED
    compiled = {name: run_probe(compile_kernel, name, timeout_factor=3) for name in included}
    yield from software.check_packages(versions, compiled)
    compiles = {name: isinstance(result, Compiled) for name, result in compiled.items()}
    for name, toolchain in INSTALLABLE.items():
        yield (check := software.check_installable(toolchain, versions))
        if check.state != "note":
            compiles[name] = check.state == "ok"
    toolkit = run_probe(load_toolkit)
    yield software.check_toolkit(toolkit, versions)
    driver = run_probe(read_driver)
    connections = run_probe(read_links) if isinstance(driver, Driver) else driver
    found = list(cards.check_cards(driver, connections, toolkit, series))
    yield from found
    # The first two checks are for the driver and the first card, which is the one that grades.
    works = [check.state for check in found[:2]] == ["ok", "ok"]
    gpu = driver.gpus[0] if works and isinstance(driver, Driver) else None
    yield from grading.check_sandboxes(has_card=gpu is not None)
    yield from grading.check_folders()
    device: DeviceChoice = "cuda" if gpu else "virtual"
    for name in compiles:
        yield grading.check_grading(LANGUAGES[name], device, compiles=compiles[name])
    if benchmark:
        yield from run_benchmark(gpu, series)


def show_check(check: Check) -> None:
    table = Table.grid()
    table.add_column(width=_STATE_WIDTH + _GAP, no_wrap=True)
    table.add_column(width=_NAME_WIDTH + _GAP, no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row(
        Text(check.state, _STYLES[check.state]), check.name, Text(printable(check.detail))
    )
    show(table)
    if check.remedy:
        say(f"{'':{_STATE_WIDTH + _GAP}}$ {check.remedy}")


def show_summary(problems: int) -> None:
    if problems:
        say(f"\n{counted(problems, 'problem')}. The command under each mends it.")
    else:
        say("\nNo problems: Warpgrade is ready. A note is something that it can do without.")


def as_json(checks: Sequence[Check], healthy: bool) -> str:
    listed = [vars(check) | {"figures": dict(check.figures)} for check in checks]
    return json.dumps({"format": FORMAT, "healthy": healthy, "checks": listed}, indent=2)
