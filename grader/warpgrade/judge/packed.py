"""`baseline.json`, which a student pack carries in place of the reference solution.

`docs/schemas/baseline.json` describes the file. Packs outlive releases, so it holds only plain
figures, and an older format is migrated as JSON before any class is built from it.
"""

import dataclasses
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

from warpgrade import __version__, model
from warpgrade.errors import ExerciseError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.exercise.spec import SOLVE
from warpgrade.judge.baseline import Baseline, TimedReference
from warpgrade.judge.scope import OUTPUTS_ONLY, Scope
from warpgrade.protocol.ledger import Entry, Ledger, Profile

FORMAT = 2

Json = dict[str, Any]


def packed_text(baselines: Mapping[str, Baseline], languages: Sequence[str]) -> str:
    """Only the reference's times and totals, so that nothing shows how it is written.

    `baselines` has one for each function that the tests call.
    """
    stored = {
        "format": FORMAT,
        "grader": __version__,
        "model": model.VERSION,
        "entries": {
            entry: {
                "tests": baseline.tests,
                "timed": [{"case": it.number, **_totals(it.ledger)} for it in baseline.timed],
                "replay": dataclasses.asdict(baseline.scope),
            }
            for entry, baseline in baselines.items()
        },
        "languages": languages,
    }
    return json.dumps(stored, indent=2) + "\n"


def read_packed(exercise: Exercise) -> Baseline:
    """Reads every released format. Fields that a later release has added are ignored."""
    path = exercise.packed_baseline
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT:
            raise ExerciseError(
                f"{path}: this file has format {stored['format']}, which is newer than this "
                f"Warpgrade can read. Install Warpgrade {stored['grader']}, which made it."
            )
        if stored["format"] == 1:
            stored = _migrate_format_1(stored)
        if stored["format"] != FORMAT:
            raise ValueError("unknown format")
        own = stored["entries"][exercise.spec.entry]
        timed = [TimedReference(int(_amount(it["case"])), _ledger(it)) for it in own["timed"]]
        if exercise.spec.speed and not (timed and timed[0].number == 0):
            raise ValueError("no time of the reference")
        return Baseline(
            _test_names(own["tests"]),
            tuple(timed) if exercise.spec.speed else (),
            _scope(own["replay"]),
            approximate=stored["model"] != model.VERSION,
        )
    except (OSError, ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise ExerciseError(f"{path}: this file cannot be read. Ask for a new pack.") from error


def packed_languages(exercise: Exercise) -> list[str] | None:
    """The languages that the exercise was offered in, or None if the pack does not say."""
    try:
        return list(map(str, json.loads(exercise.packed_baseline.read_bytes())["languages"]))
    except (OSError, ValueError, TypeError, KeyError):
        return None


def _totals(ledger: Ledger) -> Json:
    profiles = [launch.profile for launch in ledger.launches if launch.profile]
    return {
        "modelled_seconds": ledger.modelled_seconds,
        "modelled_kernel_seconds": sum(profile.modelled_seconds for profile in profiles),
        "counters": dict(sorted(ledger.counters.items())),
    }


def _ledger(totals: Json) -> Ledger:
    """A ledger of one launch with these totals. Scores and reports read nothing else."""
    seconds = _amount(totals["modelled_seconds"])
    if not seconds:
        raise ValueError("the reference takes no time")
    counters = {name: _amount(value) for name, value in totals["counters"].items()}
    profile = Profile(counters, (), _amount(totals["modelled_kernel_seconds"]), limiter="")
    launch = Entry("launch", kernel="reference", profile=profile, modelled_end=seconds)
    return Ledger((launch,), counters=counters)


def _scope(stored: Json) -> Scope:
    launches = {name: int(_amount(count)) for name, count in stored["launches"].items()}
    flags = {name: bool(stored[name]) for name in ("returned", "ragged", "host_steers")}
    return Scope(**flags, launches=launches)


def _amount(value: Any) -> float:
    if type(value) not in (int, float) or not 0 <= value < math.inf:
        raise ValueError(f"{value!r} is not an amount")
    return float(value)


def _test_names(names: Any) -> tuple[str, ...]:
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise ValueError("no list of tests")
    return tuple(names)


def _migrate_format_1(stored: Json) -> Json:
    """Format 1 held the reference's whole ledger. These keys are the old file's."""
    ledger, timed = stored["baseline"]["ledger"], []
    if ledger:
        work = [entry for entry in ledger["entries"] if entry["modelled_end"]]
        start = min(entry["modelled_start"] for entry in work)
        profiles = [entry["profile"] for entry in ledger["entries"] if entry["profile"]]
        speed = {
            "case": 0,
            "modelled_seconds": max(entry["modelled_end"] for entry in work) - start,
            "modelled_kernel_seconds": sum(profile["modelled_seconds"] for profile in profiles),
            "counters": ledger["counters"],
        }
        timed.append(speed)
    replay = dataclasses.asdict(OUTPUTS_ONLY)
    return {
        "format": 2,
        "grader": stored["grader"],
        "model": stored["model"],
        "entries": {
            SOLVE: {"tests": stored["baseline"]["tests"], "timed": timed, "replay": replay}
        },
    }
