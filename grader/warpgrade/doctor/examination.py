"""Runs every check in order, and shows the report as text or JSON."""

from collections.abc import Iterator

from warpgrade.doctor import cards, grading, software
from warpgrade.doctor.benchmark import run_benchmark
from warpgrade.doctor.checks import Check
from warpgrade.doctor.probes.child import ask
from warpgrade.doctor.probes.driver import Driver, read_driver, read_links
from warpgrade.doctor.probes.toolkit import compile_kernel, load_toolkit
from warpgrade.languages import LANGUAGES


def examine(benchmark: bool) -> Iterator[Check]:
    versions = software.installed_versions()
    series = software.cuda_series(versions)
    compiled = {name: ask(compile_kernel, name, timeout_factor=3) for name in LANGUAGES}
    yield from software.check_packages(versions, compiled)
    toolkit = ask(load_toolkit)
    yield software.check_toolkit(toolkit, versions)
    driver = ask(read_driver)
    connections = ask(read_links) if isinstance(driver, Driver) else driver
    found = list(cards.check_cards(driver, connections, toolkit, series))
    yield from found
    # The first two checks are for the driver and the first card, which is the one that grades.
    works = [check.state for check in found[:2]] == ["ok", "ok"]
    gpu = driver.gpus[0] if works and isinstance(driver, Driver) else None
    yield from grading.check_sandboxes(has_card=gpu is not None)
    yield from grading.check_folders()
    yield from grading.check_grading("cuda" if gpu else "virtual", compiled)
    if benchmark:
        yield from run_benchmark(gpu, series)
