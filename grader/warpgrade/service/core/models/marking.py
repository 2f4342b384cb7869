"""What staff add to the grader's scores. None of it hangs on a verdict, so a regrade keeps it."""

from django.db import models
from django.utils import timezone

from warpgrade.service.core.models.accounts import User
from warpgrade.service.core.models.assignments import Assignment
from warpgrade.service.core.models.submissions import Submission


class Mark(models.Model):
    """A change to one student's score on one assignment, whichever attempt counts."""

    class Kind(models.TextChoices):
        ADJUST = "adjust", "Add or take off points"
        OVERRIDE = "override", "Replace the score"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="marks")
    student = models.ForeignKey(User, models.CASCADE, related_name="marks")
    kind = models.CharField(max_length=10, choices=Kind)
    points = models.FloatField()
    max_score = models.FloatField(help_text="What the assignment was out of at the time.")
    reason = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "student"], name="one_mark_each")
        ]

    def applied_to(self, score: float | None, max_score: float) -> float | None:
        """The points are scaled if the exercise has since come to be out of another total."""
        points = self.points * max_score / self.max_score if self.max_score else self.points
        if self.kind == Mark.Kind.OVERRIDE:
            return round(points, 6)
        return None if score is None else round(max(score + points, 0), 6)


class Comment(models.Model):
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    file = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True, help_text="With none, it is on the whole.")
    code = models.TextField(blank=True, help_text="The text of that line.")
    text = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["file", "line", "id"]


class RegradeRequest(models.Model):
    submission = models.ForeignKey(Submission, models.CASCADE, related_name="regrade_requests")
    text = models.TextField()
    made_at = models.DateTimeField(default=timezone.now)
    answer = models.TextField(blank=True)
    answered_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["id"]


class Change(models.Model):
    """One line of the log of a student's assignment. It is never edited."""

    class Action(models.TextChoices):
        ADJUST = "adjust", "Adjusted"
        OVERRIDE = "override", "Overridden"
        UNMARK = "unmark", "Back to the grader's score"
        COMMENT = "comment", "Comment"
        UNCOMMENT = "uncomment", "Comment removed"
        REQUEST = "request", "Regrade requested"
        ANSWER = "answer", "Request answered"
        EXTEND = "extend", "Extension"
        PENALTY = "penalty", "Late penalty changed"
        REGRADE = "regrade", "Graded again"

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="changes")
    student = models.ForeignKey(User, models.CASCADE, related_name="changes")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    action = models.CharField(max_length=10, choices=Action)
    text = models.TextField()
    before = models.FloatField(null=True, help_text="The score that counted.")
    after = models.FloatField(null=True)
    made_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]


class ClassPage(models.Model):
    """A large class's page, which a job makes since it compares every pair of submissions."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="+")
    viewer = models.ForeignKey(User, models.CASCADE, related_name="+")
    state = models.TextField(help_text="A digest of the records that it was made from.")
    html = models.TextField()
    made_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "viewer"], name="one_class_page_each")
        ]
