"""Grades one student, in a worker process of the pool. A worker never writes to the results."""

import dataclasses
import functools
from pathlib import Path

from warpgrade.batch.download.archive import Archive, Unreadable
from warpgrade.batch.download.uploads import read_uploads
from warpgrade.batch.folder import Verdict
from warpgrade.batch.grading import Task, WorkerSetup
from warpgrade.errors import UsageError
from warpgrade.exercise.names import AnswerNames, answer_names
from warpgrade.findings import Finding
from warpgrade.judge.grading import run_grading
from warpgrade.judge.offered import wanted_by
from warpgrade.judge.request import Grading
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.report.html.page import html_report
from warpgrade.result import evidence_of
from warpgrade.sandbox import Sandbox
from warpgrade.submission import Submission

MAX_SOURCE_CHARACTERS = 50_000
"""How much of a submission's text is kept for the class page."""


def grade_task(task: Task, worker: WorkerSetup) -> Verdict | UsageError:
    """A `UsageError` means that the exercise is broken. Any other error becomes a fault."""
    archive = _open_archive(worker.download, answer_names(worker.exercise.spec))
    try:
        return _grade(worker, archive, task)
    except UsageError as error:
        return error
    except Unreadable as error:
        return Verdict.fault(str(error))
    except Exception as error:
        return Verdict.fault(f"{type(error).__name__}: {error}")


@functools.cache
def _open_archive(path: Path, names: AnswerNames) -> Archive:
    return Archive(path, names)


def _grade(worker: WorkerSetup, archive: Archive, task: Task) -> Verdict:
    def session(sandbox: Sandbox, setup: Setup) -> Session:
        secrets = (*setup.secrets, *worker.secrets)
        return Session(sandbox, dataclasses.replace(setup, secrets=secrets))

    work: Submission | Finding = Finding("compile-error", "")
    if task.student:
        work = read_uploads(archive, task.student, wanted_by(worker.exercise))
    result = run_grading(
        Grading(worker.exercise, work, task.seed, task.device, task.sandbox, new_session=session)
    )
    if not isinstance(work, Submission):
        return Verdict(result.to_dict(), html_report(result))
    texts = dict.fromkeys([work.files[work.main], *work.files.values()])
    killed = evidence_of(result).runner_killed
    source = "\n".join(texts)[:MAX_SOURCE_CHARACTERS]
    return Verdict(result.to_dict(), html_report(result), work.main, source, killed)
