"""Where a pass leads: the next exercise, problem or assignment."""

from dataclasses import dataclass

from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from warpgrade.exercise.course import open_course
from warpgrade.service.assessments import sittings
from warpgrade.service.assessments.models import Problem
from warpgrade.service.core.assignments import assignments_for
from warpgrade.service.core.models import Assignment, Edition, User


@dataclass(frozen=True)
class Link:
    text: str
    url: str


def onward_from(assignment: Assignment, user: User) -> Link:
    if problem := sittings.problem_of(assignment):
        return _in_assessment(problem, user)
    following = _next_practice if assignment.practice else _next_graded
    if found := following(assignment, user):
        return Link(f"Next: {found.title}", reverse("assignment", args=[found.slug]))
    return Link("Back to the course", reverse("home"))


def _next_practice(assignment: Assignment, user: User) -> Assignment | None:
    visible = assignments_for(user).filter(practice=True, published=True)
    by_exercise = {each.exercise: each for each in visible}
    order = open_course().order
    later = order[order.index(assignment.exercise) + 1 :] if assignment.exercise in order else []
    return next((by_exercise[name] for name in later if name in by_exercise), None)


def _next_graded(assignment: Assignment, user: User) -> Assignment | None:
    still_due = Q(deadline=None) | Q(deadline__gt=timezone.now())
    graded = assignments_for(user).filter(still_due, practice=False, problem=None, published=True)
    return graded.filter(pk__gt=assignment.pk).first()


def _in_assessment(problem: Problem, user: User) -> Link:
    sitting = sittings.latest_sitting(problem.exam, user)
    following = sitting and sitting.problems.filter(position__gt=problem.position).first()
    if following and sittings.may_read(assignment := following.assignment, user):
        edition = Edition.objects.filter(pk=assignment.exercise).first()
        title = (edition or assignment).title
        return Link(f"Next: {title}", reverse("assignment", args=[assignment.slug]))
    return Link("Back to the assessment", reverse("assessment", args=[problem.exam_id]))
