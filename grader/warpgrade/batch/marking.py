"""Gets every student a verdict under one set of terms, grading only those who lack one."""

import dataclasses
import secrets
from collections.abc import Mapping, Sequence
from typing import Protocol

from warpgrade import __version__, model
from warpgrade.batch.crew import Answer, Crew
from warpgrade.batch.download.archive import Archive, Unreadable
from warpgrade.batch.download.student import Student
from warpgrade.batch.download.work import fingerprint
from warpgrade.batch.folder import Folder
from warpgrade.batch.messages import Task
from warpgrade.batch.terms import Terms, Verdict
from warpgrade.errors import ExerciseError, UsageError
from warpgrade.exercise.catalogue import Exercise
from warpgrade.judge.request import SEED_BITS
from warpgrade.protocol.control import DeviceChoice


class Watcher(Protocol):
    def say(self, message: str) -> None: ...

    def begin(self, kept: int, total: int) -> None: ...

    def graded(self, student: Student, verdict: Verdict) -> None: ...


def terms_for(
    exercise: Exercise, kept: Terms | None, seed: int | None, device: DeviceChoice
) -> Terms:
    """What is not asked for stays as the class began."""
    if seed is None:
        seed = kept.seed if kept else secrets.randbits(SEED_BITS)
    name = ""
    if kept and device in ("auto", kept.device):
        device, name = kept.device, kept.device_name
    return Terms(exercise.digest(), seed, device, name, f"{__version__} {model.VERSION}")


class Marking:
    def __init__(
        self, folder: Folder, terms: Terms, stems: Mapping[str, str], watcher: Watcher
    ) -> None:
        self._folder = folder
        self._terms = terms
        self._stems = stems
        self._watcher = watcher
        self._fingerprints: dict[str, str] = {}
        self._faults: dict[str, Verdict] = {}
        """Never kept on disk, so that the next run tries them again."""

    def verdict(self, student: Student) -> Verdict | None:
        if student.id in self._faults:
            return self._faults[student.id]
        return self._folder.verdict(student.id, self._key(student))

    def complete(
        self, students: Sequence[Student], archive: Archive, crew: Crew, sandbox: str
    ) -> None:
        for student in students:
            try:
                self._fingerprints[student.id] = fingerprint(archive, student)
            except Unreadable as error:
                self._faults[student.id] = Verdict.fault(str(error))
        if pending := self._pending(students):
            crew.muster(len(pending))
            trial = self._try_reference(crew, sandbox)
            if trial.is_fault:
                fault = Verdict.fault(trial.result["error"])
                self._faults |= {student.id: fault for student in pending}
                return
            sandbox = trial.result["sandbox"]
            self._settle(trial)
            pending = self._pending(students)
            self._folder.remove_summaries()
        self._watcher.begin(len(students) - len(pending), len(students))
        terms = self._terms
        tasks = (Task(student, terms.seed, terms.device, sandbox) for student in pending)
        for task, answer in crew.work_through(tasks):
            assert task.student
            self._record(task.student, self._checked(answer))

    def _pending(self, students: Sequence[Student]) -> list[Student]:
        return [student for student in students if self.verdict(student) is None]

    def _key(self, student: Student) -> str:
        return self._terms.key_for(self._fingerprints[student.id])

    def _try_reference(self, crew: Crew, sandbox: str) -> Verdict:
        """Alone and first: it finds a broken exercise, picks the device and fills the cache."""
        [(_, answer)] = crew.work_through([Task(None, 0, self._terms.device, sandbox)])
        if isinstance(answer, UsageError):
            raise answer
        return answer

    def _settle(self, trial: Verdict) -> None:
        device = trial.result["device"]
        terms = dataclasses.replace(self._terms, device=device["kind"], device_name=device["name"])
        if (kept := self._folder.terms()) and (changes := terms.changes_from(kept)):
            self._watcher.say(f"Everyone is graded again, since {' and '.join(changes)} changed.")
        self._folder.keep_terms(terms)
        self._terms = terms
        because = f", because {device['note']}" if device["note"] else ""
        self._watcher.say(f"Device: {device['name']}{because}. Sandbox: {trial.result['sandbox']}.")

    def _checked(self, answer: Answer) -> Verdict:
        if isinstance(answer, UsageError):
            return Verdict.fault(f"the exercise failed on this submission: {answer}")
        if answer.is_fault:
            return Verdict.fault(answer.result["error"])
        if answer.result["hashes"]["exercise"] != self._terms.exercise:
            raise ExerciseError(
                "The exercise's folder changed during the batch. Run the same command again, so "
                "that everyone gets the same tests."
            )
        if (name := answer.result["device"]["name"]) != self._terms.device_name:
            return Verdict.fault(
                f"it ran on {name}, and the class on {self._terms.device_name}. "
                "List only cards of one model in CUDA_VISIBLE_DEVICES."
            )
        return answer

    def _record(self, student: Student, verdict: Verdict) -> None:
        if verdict.is_fault:
            self._faults[student.id] = verdict
        else:
            self._folder.keep_verdict(student.id, self._key(student), verdict)
            self._folder.write_report(self._stems[student.id], verdict)
        self._watcher.graded(student, verdict)
