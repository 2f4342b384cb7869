"""Grading by a Warpgrade service. No code of the student's runs on the platform's machine."""

import dataclasses
import os
from typing import cast

from warpgrade.client import Service
from warpgrade.client.uploads import packed
from warpgrade.errors import GraderError
from warpgrade.exercise.catalogue import digest_of
from warpgrade.export.bundle.task import TOKEN_VARIABLE, Task
from warpgrade.export.contract import Handin, Platform
from warpgrade.result import Result


def forward(platform: Platform, task: Task, handin: Handin) -> Result:
    assert task.forwarding is not None
    assignment = task.forwarding.assignment
    digest = digest_of([(assignment, packed(handin.path)[1])])[:20]
    # A regrade on the platform sends the same key, so it costs no attempt.
    key = "-".join(filter(None, (platform.name, handin.id, digest)))
    if platform.is_public:
        # The token is then the student's own, and says whose the submission is.
        student, token = None, os.environ.get(TOKEN_VARIABLE)
        if not token:
            raise GraderError(f"{TOKEN_VARIABLE} is not set, so the service cannot be asked.")
    else:
        student, token = handin.student or f"{platform.name}-{digest}", task.token.read_text()
    result = Service(task.forwarding.server, token).grade(
        assignment, handin.path, student=student, key=key, timeout=task.forwarding.seconds
    )
    # The service tells a platform the seed, which it keeps from students.
    return dataclasses.replace(result, seed=cast(int, "withheld"))
