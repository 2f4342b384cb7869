"""Runs every check in order, and shows the report as text or JSON."""

from collections.abc import Iterator

from warpgrade.doctor import cards, sandboxes, software, trial
from warpgrade.doctor.benchmark import run_benchmark
from warpgrade.doctor.checks import Check
from warpgrade.doctor.probes.child import ask
from warpgrade.doctor.probes.driver import Driver
from warpgrade.doctor.probes.languages import Compiled
from warpgrade.doctor.probes.links import Connections
from warpgrade.doctor.probes.toolkit import Toolkit
from warpgrade.languages import LANGUAGES


def examine(benchmark: bool) -> Iterator[Check]:
    versions = software.installed_versions()
    series = software.cuda_series(versions)
    compiled = {name: ask("languages", Compiled, name, patience=3) for name in LANGUAGES}
    yield from software.check_packages(versions, compiled)
    toolkit = ask("toolkit", Toolkit)
    yield software.check_toolkit(toolkit, versions)
    driver = ask("driver", Driver)
    connections = ask("links", Connections) if isinstance(driver, Driver) else driver
    found = list(cards.check_cards(driver, connections, toolkit, series))
    yield from found
    # The first two checks are for the driver and the first card, which is the one that grades.
    works = [check.state for check in found[:2]] == ["ok", "ok"]
    gpu = driver.gpus[0] if works and isinstance(driver, Driver) else None
    yield from sandboxes.check_sandboxes(has_card=gpu is not None)
    yield from trial.check_folders()
    yield from trial.check_grading("cuda" if gpu else "virtual", compiled)
    if benchmark:
        yield from run_benchmark(gpu, series)
