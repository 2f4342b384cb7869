"""A process that grades one student after another. It writes nothing, and dies with its batch."""

import contextlib
import dataclasses
import os
import signal
import sys
from multiprocessing.connection import Connection

from warpgrade.batch.download.archive import Archive, Unreadable
from warpgrade.batch.download.work import read_work
from warpgrade.batch.messages import Briefing, Task
from warpgrade.batch.terms import Verdict
from warpgrade.errors import UsageError
from warpgrade.findings import Finding
from warpgrade.judge.grading import run_grading
from warpgrade.judge.request import Grading
from warpgrade.judge.session.processes import Session, Setup
from warpgrade.report.html.page import html_report
from warpgrade.result import evidence_of
from warpgrade.sandbox import Sandbox
from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.forkserver import warm_starts
from warpgrade.submission import Submission

MAX_SOURCE_CHARACTERS = 50_000
"""Of what is kept for the class page."""


def serve(batch: Connection) -> None:
    briefing: Briefing = batch.recv()
    archive = Archive(briefing.download)
    with warm_starts():
        while True:
            task: Task = batch.recv()
            answer: Verdict | UsageError
            try:
                answer = _grade(briefing, archive, task)
            except UsageError as error:
                answer = error
            except Unreadable as error:
                answer = Verdict.fault(str(error))
            except Exception as error:
                answer = Verdict.fault(f"{type(error).__name__}: {error}")
            batch.send(answer)


def _grade(briefing: Briefing, archive: Archive, task: Task) -> Verdict:
    def session(sandbox: Sandbox, setup: Setup) -> Session:
        secrets = (*setup.secrets, *briefing.secrets)
        return Session(sandbox, dataclasses.replace(setup, secrets=secrets))

    work = read_work(archive, task.student) if task.student else Finding("compile-error", "")
    result = run_grading(
        Grading(briefing.exercise, work, task.seed, task.device, task.sandbox, new_session=session)
    )
    if not isinstance(work, Submission):
        return Verdict(result.to_dict(), html_report(result))
    texts = dict.fromkeys([work.files[work.main], *work.files.values()])
    killed = evidence_of(result).runner_killed
    source = "\n".join(texts)[:MAX_SOURCE_CHARACTERS]
    return Verdict(result.to_dict(), html_report(result), work.main, source, killed)


if __name__ == "__main__":
    descriptor, parent = map(int, sys.argv[1:])
    libc.prctl(libc.PR_SET_PDEATHSIG, signal.SIGKILL)
    os.set_inheritable(descriptor, False)
    if os.getppid() == parent:
        with contextlib.suppress(EOFError, ConnectionError):
            serve(Connection(descriptor))
