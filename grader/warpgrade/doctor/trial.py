"""The proof of the rest: Warpgrade can keep its files, and a real grading gives full marks."""

import shlex
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from warpgrade import paths
from warpgrade.cache import prepare_folder
from warpgrade.doctor.checks import Check
from warpgrade.doctor.probes.child import Failed
from warpgrade.doctor.software import Compilations
from warpgrade.errors import UsageError
from warpgrade.exercise.catalogue import bundled_exercise
from warpgrade.judge.grading import grade
from warpgrade.languages import LANGUAGES
from warpgrade.practice.progress import ProgressFile
from warpgrade.protocol.control import DeviceChoice

EXERCISE = "vector-add"


def check_folders() -> Iterator[Check]:
    prepare_folder(cache := paths.cache_folder(""))
    yield _check_folder("Cache", cache, "WARPGRADE_CACHE", "every grading starts slowly")
    yield _check_progress()


def _check_progress() -> Check:
    try:
        folder = paths.data_folder()
    except paths.NoHome:
        detail = "This user has no home folder, so progress is not kept."
        return Check("Progress", "note", detail, _choose_folder("WARPGRADE_DATA"))
    data = _check_folder("Progress", folder, "WARPGRADE_DATA", "progress is not kept")
    troubles: list[str] = []
    ProgressFile(troubles.append).read()
    return Check(data.name, "note", troubles[0]) if troubles and data.state == "ok" else data


def _check_folder(name: str, folder: Path, variable: str, consequence: str) -> Check:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return Check(name, "ok", str(folder))
    except OSError as error:
        detail = f"{folder} cannot be written ({error.strerror}), so {consequence}."
        return Check(name, "note", detail, _choose_folder(variable))


def _choose_folder(variable: str) -> str:
    return f'export {variable}="$PWD/.warpgrade"'


def check_grading(device: DeviceChoice, compiled: Compilations) -> Iterator[Check]:
    solutions = bundled_exercise(EXERCISE).solutions
    for language in LANGUAGES.values():
        name = f"Grading with {language.title}"
        if isinstance(compiled[language.name], Failed):
            yield Check(name, "note", f"Not tried, since {language.title} cannot compile.")
        else:
            yield _check_solution(name, solutions / language.sample_solution, device)


def _check_solution(name: str, file: Path, device: DeviceChoice) -> Check:
    again = f"warpgrade grade {EXERCISE} {shlex.quote(str(file))} --device {device}"
    again += "  # says more, but mend any problem above first"
    start = time.monotonic()
    try:
        result = grade(EXERCISE, file, device=device)
    except UsageError as error:
        return Check(name, "problem", str(error), again)
    if not result.correct:
        reasons = (*(each.message for each in result.findings), *(t.message for t in result.tests))
        reason = result.error or next(filter(None, reasons), "")
        return Check(name, "problem", f"A right answer to {EXERCISE} fails: {reason}", again)
    where = f"on {result.device.name} in the sandbox {result.sandbox}"
    return Check(name, "ok", f"{EXERCISE} passes {where}, in {time.monotonic() - start:.1f} s")
