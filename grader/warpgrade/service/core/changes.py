"""The log of each student's assignment, and telling others when the score that counts changes."""

import contextlib
from collections.abc import Iterator

from django.db import transaction

from warpgrade.service.core import accounts, signals, webhooks
from warpgrade.service.core.gradebook import standing_of
from warpgrade.service.core.models import Assignment, Change, User

MARKS = (Change.Action.ADJUST, Change.Action.OVERRIDE, Change.Action.UNMARK)


@contextlib.contextmanager
def logged(
    assignment: Assignment, student: User, author: User | None, action: str, text: str
) -> Iterator[None]:
    """Run the block with the student locked, and log it with the score before and after."""
    with transaction.atomic():
        accounts.lock(student.pk)
        before = standing_of(assignment, student)
        yield
        after = standing_of(assignment, student)
        change = Change.objects.create(
            assignment=assignment,
            student=student,
            author=author,
            action=action,
            text=text,
            before=before.score,
            after=after.score,
        )
        if after.score != before.score or action in MARKS:
            webhooks.announce_change(change, after)
        if after != before or action in MARKS:
            signals.standing_changed.send(Change, assignment=assignment, student=student)
