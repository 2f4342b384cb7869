"""Gets a verdict for every student in a class, grading only those who have none saved."""

import dataclasses
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from warpgrade import __version__, model
from warpgrade.batch.download.archive import Archive, Student, Unreadable
from warpgrade.batch.download.uploads import fingerprint
from warpgrade.batch.folder import ClassSettings, ResultsFolder, Verdict
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge.request import SEED_BITS
from warpgrade.pool import Lost, Pool
from warpgrade.protocol.control import DeviceChoice


@dataclass(frozen=True)
class WorkerSetup:
    """What every worker of a batch is told once."""

    exercise: Exercise
    download: Path
    secrets: tuple[Path, ...]
    """Paths to hide from every submission, in addition to the exercise."""


@dataclass(frozen=True)
class Task:
    student: Student | None
    """If None, only the reference runs."""
    seed: int
    device: DeviceChoice
    sandbox: str


GradingPool = Pool[Task, Verdict | UsageError]


class Listener(Protocol):
    def say(self, message: str) -> None: ...

    def begin(self, saved: int, total: int) -> None: ...

    def graded(self, student: Student, verdict: Verdict) -> None: ...


def settings_for(
    exercise: Exercise, saved: ClassSettings | None, seed: int | None, device: DeviceChoice
) -> ClassSettings:
    """The settings for this run. A seed or device that is not given stays as it was saved."""
    if seed is None:
        seed = saved.seed if saved else secrets.randbits(SEED_BITS)
    name = ""
    if saved and device in ("auto", saved.device):
        device, name = saved.device, saved.device_name
    return ClassSettings(exercise.digest(), seed, device, name, f"{__version__} {model.VERSION}")


@dataclass
class ClassGrader:
    folder: ResultsFolder
    settings: ClassSettings
    stems: Mapping[str, str]
    listener: Listener
    _fingerprints: dict[str, str] = field(default_factory=dict, init=False)
    _faults: dict[str, Verdict] = field(default_factory=dict, init=False)
    """Faults are never saved, so that the next run grades these students again."""

    def verdict(self, student: Student) -> Verdict | None:
        if student.id in self._faults:
            return self._faults[student.id]
        return self.folder.verdict(student.id, self._key(student))

    def grade_all(
        self, students: Sequence[Student], archive: Archive, pool: GradingPool, sandbox: str
    ) -> None:
        for student in students:
            try:
                self._fingerprints[student.id] = fingerprint(archive, student)
            except Unreadable as error:
                self._faults[student.id] = Verdict.fault(str(error))
        if pending := self._pending(students):
            pool.start(len(pending))
            reference = self._run_reference(pool, sandbox)
            if reference.is_fault:
                fault = Verdict.fault(reference.result["error"])
                self._faults |= {student.id: fault for student in pending}
                return
            sandbox = reference.result["sandbox"]
            self._save_settings(reference)
            pending = self._pending(students)
            self.folder.remove_summaries()
        self.listener.begin(len(students) - len(pending), len(students))
        settings = self.settings
        tasks = (Task(student, settings.seed, settings.device, sandbox) for student in pending)
        for task, answer in _run_tasks(pool, tasks):
            assert task.student
            self._record(task.student, self._checked(answer))

    def _pending(self, students: Sequence[Student]) -> list[Student]:
        return [student for student in students if self.verdict(student) is None]

    def _key(self, student: Student) -> str:
        return self.settings.key_for(self._fingerprints[student.id])

    def _run_reference(self, pool: GradingPool, sandbox: str) -> Verdict:
        """Run before any student, to find a broken exercise, pick the device and fill the cache."""
        [(_, answer)] = _run_tasks(pool, [Task(None, 0, self.settings.device, sandbox)])
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def _save_settings(self, reference: Verdict) -> None:
        """Save the settings, with the device that the reference ran on as the whole class's."""
        device = reference.result["device"]
        settings = dataclasses.replace(
            self.settings, device=device["kind"], device_name=device["name"]
        )
        if (saved := self.folder.settings()) and (changes := settings.changes_from(saved)):
            self.listener.say(f"Everyone is graded again, since {' and '.join(changes)} changed.")
        self.folder.save_settings(settings)
        self.settings = settings
        because = f", because {device['note']}" if device["note"] else ""
        self.listener.say(
            f"Device: {device['name']}{because}. Sandbox: {reference.result['sandbox']}."
        )

    def _checked(self, answer: Verdict | UsageError) -> Verdict:
        if isinstance(answer, UsageError):
            return Verdict.fault(f"the exercise failed on this submission: {answer}")
        if answer.is_fault:
            return Verdict.fault(answer.result["error"])
        if answer.result["hashes"]["exercise"] != self.settings.exercise:
            raise ExerciseError(
                "The exercise's folder changed during the batch. Run the same command again, so "
                "that everyone gets the same tests."
            )
        if (name := answer.result["device"]["name"]) != self.settings.device_name:
            return Verdict.fault(
                f"it ran on {name}, and the class on {self.settings.device_name}. "
                "List only cards of one model in CUDA_VISIBLE_DEVICES."
            )
        return answer

    def _record(self, student: Student, verdict: Verdict) -> None:
        if verdict.is_fault:
            self._faults[student.id] = verdict
        else:
            self.folder.save_verdict(student.id, self._key(student), verdict)
            self.folder.write_report(self.stems[student.id], verdict)
        self.listener.graded(student, verdict)


def _run_tasks(
    pool: GradingPool, tasks: Iterable[Task]
) -> Iterator[tuple[Task, Verdict | UsageError]]:
    for task, answer in pool.run(tasks, retry=_may_be_transient):
        yield task, Verdict.fault(answer.reason) if isinstance(answer, Lost) else answer


def _may_be_transient(answer: Verdict | UsageError | Lost) -> bool:
    if isinstance(answer, Verdict):
        return answer.is_fault or answer.runner_killed
    return isinstance(answer, Lost)
