"""What is to be graded and how, and the result that stands if the grader itself fails."""

import dataclasses
import functools
import os
import secrets
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from warpgrade import __version__, model
from warpgrade.errors import GraderError, UsageError
from warpgrade.exercise.catalogue import Exercise, find_exercise
from warpgrade.findings import Fault, Finding
from warpgrade.judge.offered import wanted_by
from warpgrade.judge.outcomes import Observer
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.protocol.control import DeviceChoice
from warpgrade.result import HIDDEN_TESTS, REPLAY, Device, Evidence, Result
from warpgrade.runner.frontends.availability import language_of
from warpgrade.sandbox import Sandbox, SandboxError
from warpgrade.submission import Submission, read_submission
from warpgrade.submission.rivals import Wanted
from warpgrade.text import printable

SandboxChoice = Literal["auto", "docker", "local", "none"]

SEED_BITS = 48
"""Too many for a submission to guess, and few enough for any JSON reader to keep exactly."""

_LEAST_FREE_BYTES = 32 * 2**20
_LEAST_FREE_FILES = 64


def no_progress(step: str) -> None:
    """A progress callback that shows nothing."""


@dataclass
class Grading:
    exercise: Exercise
    submission: Submission | Finding
    """A finding says why the files could not be read, which scores zero like any other mistake."""
    seed: int
    device: DeviceChoice = "auto"
    sandbox: str = "auto"
    progress: Callable[[str], None] = no_progress
    observer: Observer = field(default_factory=Observer)
    new_session: Callable[[Sandbox, Setup], Session] = Session
    """Gives an unused session, which may have been started in advance."""
    baselines: Path | None = None
    """A folder to use instead of the user's cache of baselines."""
    keeps_unredacted: bool = False
    """Whether a result with minimal feedback has the full one in its evidence."""
    result: Result = field(init=False)
    """As yet unscored. The sandbox and the device are filled in as they are chosen."""

    def __post_init__(self) -> None:
        device = Device("cuda" if self.device == "cuda" else "virtual", "")
        blank = blank_result(self.exercise, self.submission, self.seed)
        self.result = dataclasses.replace(blank, sandbox=self.sandbox, device=device)

    def of_part(self, part: Exercise) -> Self:
        work, title = self.submission, part.spec.title
        return dataclasses.replace(
            self,
            exercise=part,
            submission=work.for_part(part.spec.entry) if isinstance(work, Submission) else work,
            progress=lambda step: self.progress(f"{title}: {step}"),
        )

    @classmethod
    def read(
        cls,
        exercise: str | os.PathLike[str],
        submission: Path,
        seed: int | None,
        device: DeviceChoice,
        sandbox: str,
        progress: Callable[[str], None] | None = None,
    ) -> Self:
        found = find_exercise(exercise)
        found.require_grading_files()
        seed = secrets.randbits(SEED_BITS) if seed is None else seed
        work = try_reading(submission, wanted_by(found))
        return cls(found, work, seed, device, sandbox, progress or no_progress)


def try_reading(path: Path, wanted: Wanted) -> Submission | Finding:
    try:
        return read_submission(path, wanted)
    except Fault as fault:
        return fault.finding


def blank_result(exercise: Exercise, submission: Submission | Finding, seed: int) -> Result:
    """A result that says what was graded, and has no score."""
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
        language=language_of(readable.program_files, readable.main).name
        if readable.files
        else None,
        note=printable(readable.note),
        checks_skipped=(
            *waived,
            *([HIDDEN_TESTS] if exercise.samples_only else []),
            *([REPLAY] if any(it.takes_arrays and not it.is_replayed for it in spec.tasks) else []),
        ),
        versions={"grader": __version__, "model": str(model.VERSION)},
        hashes={"exercise": exercise.digest(), "submission": readable.digest()},
        _evidence=Evidence(spec.title, readable.main, readable.files, spec.hints, spec.card),
    )


def grader_faults_become_results(run: Callable[[Grading], Result]) -> Callable[[Grading], Result]:
    """Turn any fault of the grader into a result with no score. A `UsageError` is still raised."""

    @functools.wraps(run)
    def guarded(grading: Grading) -> Result:
        try:
            return _unless_disk_is_full(run, grading)
        except UsageError:
            raise
        except (GraderError, SandboxError) as error:
            return dataclasses.replace(grading.result, error=str(error))
        except Exception as error:
            if os.environ.get("WARPGRADE_DEBUG"):
                traceback.print_exc()
            return dataclasses.replace(grading.result, error=f"{type(error).__name__}: {error}")

    return guarded


def _unless_disk_is_full(run: Callable[[Grading], Result], grading: Grading) -> Result:
    """On a full disk, a correct program fails as it saves a file or compiles a kernel.

    The disk is checked afterwards, when all that the submission wrote has been removed.
    """
    try:
        result = run(grading)
    except UsageError:
        _require_room()
        raise
    if any(finding.kind in ("exception", "compile-error") for finding in result.findings):
        _require_room()
    return result


def _require_room() -> None:
    disk = os.statvfs(folder := tempfile.gettempdir())
    # A file system that sets no limit gives a total of 0.
    no_bytes = disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_FREE_BYTES
    if no_bytes or (disk.f_files and disk.f_favail < _LEAST_FREE_FILES):
        raise GraderError(f"the disk that holds {folder} is full. Free some room, or set TMPDIR.")
