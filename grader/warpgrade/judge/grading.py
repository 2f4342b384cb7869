"""Grading, from the top: check the answers, then the technique, then the speed."""

import contextlib
import dataclasses
import os
import secrets
import traceback
import typing
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from warpgrade import __version__, model
from warpgrade.device.virtual.warm import ensure_warm
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import Exercise, find_exercise
from warpgrade.findings import Fault, Finding
from warpgrade.judge.baseline import Baseline, BaselineCache
from warpgrade.judge.faults import require_room
from warpgrade.judge.observer import Observer
from warpgrade.judge.packed import PackedBaseline, read_packed
from warpgrade.judge.session.choice import DeviceChoice, Sessions, Supply
from warpgrade.judge.session.processes import Session
from warpgrade.result import HIDDEN_TESTS, Device, Evidence, Result, evidence_of
from warpgrade.runner.cupy_release import require_usable_cupy
from warpgrade.sandbox import Sandbox, SandboxError, choose
from warpgrade.submission import Submission, read_submission

if TYPE_CHECKING:
    from warpgrade.judge.suite import Suite

SandboxChoice = Literal["auto", "docker", "local", "none"]

SEED_BITS = 48
"""Too many for a submission to try, and few enough for any JSON reader to keep exactly."""


def grade(
    exercise: str | os.PathLike[str],
    submission: str | os.PathLike[str],
    *,
    device: DeviceChoice = "auto",
    sandbox: SandboxChoice = "auto",
    seed: int | None = None,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """Grade the file, folder, zip or notebook `submission` against an exercise's id or folder.

    Raises `UsageError` for a wrong argument and `ExerciseError` for a broken exercise. A fault of
    the grader is a result whose `status` is `error`. `progress` is told of each step in words.
    """
    _require_choice("device", device, DeviceChoice)
    _require_choice("sandbox", sandbox, SandboxChoice)
    grading = Grading.of(exercise, Path(submission), seed, progress or (lambda _: None))
    return grading.run(device, sandbox)


class Grading:
    """One submission's grading. It fills its result in as it goes, so an error says how far."""

    def __init__(
        self,
        exercise: Exercise,
        submission: Submission | Finding,
        seed: int,
        progress: Callable[[str], None],
        baselines: Path | None = None,
    ) -> None:
        self._exercise = exercise
        self._submission = submission
        self._progress = progress
        self._observer = Observer()
        self._result = blank_result(exercise, submission, seed)
        self._cache = BaselineCache(self._result.hashes["exercise"], baselines)

    @classmethod
    def of(
        cls,
        exercise: str | os.PathLike[str],
        submission: Path,
        seed: int | None,
        progress: Callable[[str], None],
        baselines: Path | None = None,
    ) -> "Grading":
        """`baselines` is a folder that stands in for the user's cache of the references' runs."""
        found = find_exercise(exercise)
        found.require_grading_files()
        seed = secrets.randbits(SEED_BITS) if seed is None else seed
        return cls(found, _read(submission), seed, progress, baselines)

    @property
    def main_source(self) -> str:
        evidence = evidence_of(self._result)
        return evidence.sources.get(evidence.main, "")

    def run(
        self,
        device: DeviceChoice,
        sandbox: str,
        supply: Supply = Session,
        observer: Observer | None = None,
    ) -> Result:
        self._observer = observer or self._observer
        self._note(sandbox=sandbox, device=Device("cuda" if device == "cuda" else "virtual", ""))
        try:
            return self._on_a_sound_disk(choose(sandbox), device, supply)
        except UsageError:
            raise
        except (GraderError, SandboxError) as error:
            return dataclasses.replace(self._result, error=str(error))
        except Exception as error:
            if os.environ.get("WARPGRADE_DEBUG"):
                traceback.print_exc()
            return dataclasses.replace(self._result, error=f"{type(error).__name__}: {error}")

    def _on_a_sound_disk(self, sandbox: Sandbox, device: DeviceChoice, supply: Supply) -> Result:
        """The disk is looked at only when all that the submission wrote has been removed."""
        try:
            with contextlib.ExitStack() as cleanup:
                result = self._start(sandbox, device, cleanup, supply)
        except UsageError:
            require_room()
            raise
        if any(finding.kind in ("exception", "compile-error") for finding in result.findings):
            require_room()
        return result

    def _start(
        self, sandbox: Sandbox, device: DeviceChoice, cleanup: contextlib.ExitStack, supply: Supply
    ) -> Result:
        self._note(sandbox=sandbox.name)
        require_usable_cupy(evidence_of(self._result).sources.values())
        self._progress("Starting the virtual GPU")
        ensure_warm()
        sessions = Sessions(sandbox, self._exercise, cleanup, supply)
        packed = read_packed(self._exercise) if self._exercise.samples_only else None
        reference = packed or self._cache.read() or sessions.start("virtual")
        # NumPy and pytest are imported only now, while the sessions start beside us.
        from warpgrade.judge.suite import with_suite

        return with_suite(
            self._exercise, lambda suite: self._judge(suite, sessions, reference, device)
        )

    def _judge(
        self,
        suite: "Suite",
        sessions: Sessions,
        reference: Baseline | Session,
        device: DeviceChoice,
    ) -> Result:
        from warpgrade.judge.card import examine_on_card
        from warpgrade.judge.correctness import Examiner
        from warpgrade.judge.examination import examine, examine_reference, not_examined
        from warpgrade.judge.scoring import score

        examiner = Examiner(suite, self._result.seed, self._progress, self._observer)
        self._note(device=sessions.settle(device))
        if isinstance(reference, Session):
            with reference:
                reference = examine_reference(examiner, reference)
            self._cache.write(reference)
        cases = [case for case in suite.cases if case.name in reference.tests]
        if isinstance(self._submission, Finding):
            examined = not_examined(cases, self._submission)
        else:
            with sessions.virtual:
                examined = examine(
                    examiner, sessions.virtual, self._submission, cases, reference.others
                )
            self._observer.examined(examined, reference.ledger, on_card=False)
            if sessions.card:
                examined = examine_on_card(examiner, sessions.card, self._submission, examined)
                self._observer.examined(examined, reference.ledger, on_card=True)
        approximate = isinstance(reference, PackedBaseline) and reference.approximate
        spec = self._exercise.spec
        return score(self._result, spec, examined, reference.ledger, approximate=approximate)

    def _note(self, **facts: typing.Any) -> None:
        self._result = dataclasses.replace(self._result, **facts)


def _require_choice(name: str, value: str, choices: object) -> None:
    if value not in typing.get_args(choices):
        raise UsageError(f'{name} cannot be "{value}": use {", ".join(typing.get_args(choices))}.')


def _read(path: Path) -> Submission | Finding:
    """The submission, or why it cannot be graded, which is a score of zero like any other."""
    try:
        return read_submission(path)
    except Fault as fault:
        return fault.finding


def blank_result(exercise: Exercise, submission: Submission | Finding, seed: int) -> Result:
    spec = exercise.spec
    readable = submission if isinstance(submission, Submission) else Submission({}, "")
    waived = () if spec.checks else ("race", "uninitialized", "index")
    return Result(
        exercise=exercise.id,
        status="error",
        score=None,
        max_score=round(spec.max_score, 6),
        seed=seed,
        sandbox="",
        device=Device("virtual", ""),
        checks_skipped=(
            *waived,
            *([HIDDEN_TESTS] if exercise.samples_only else []),
            *(["replay"] if spec.takes_arrays and not spec.is_replayed else []),
        ),
        versions={"grader": __version__, "model": str(model.VERSION)},
        hashes={"exercise": exercise.digest(), "submission": readable.digest()},
        _evidence=Evidence(spec.title, readable.main, readable.files, spec.hints, spec.card),
    )
