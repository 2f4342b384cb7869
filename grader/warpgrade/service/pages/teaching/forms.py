"""The staff's forms. A form with times also names the time zone that they are read in."""

import functools
import zoneinfo
from typing import Any
from urllib.parse import unquote

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from warpgrade.gradebook.roster.entries import sections_in
from warpgrade.service.assessments.sittings import MAX_EXTRA_MINUTES
from warpgrade.service.core import accounts
from warpgrade.service.core.errors import Refusal
from warpgrade.service.core.models import Assignment, Edition, Role, User
from warpgrade.service.core.models.accounts import MAX_SLIP_DAYS
from warpgrade.service.core.models.assignments import MAX_ATTEMPTS, MAX_GRACE_MINUTES
from warpgrade.service.pages.access import viewer

_YEARS = range(2000, 3000)


@functools.cache
def _zones() -> list[str]:
    return ["UTC", *sorted(name for name in zoneinfo.available_timezones() if "/" in name)]


def in_zone(request: HttpRequest) -> timezone.override:
    """Activate the viewer's time zone. Validate and render forms inside this.

    It is the one that they posted last. Before that it is their browser's, which a script has put
    in a cookie.
    """
    user, browsers = viewer(request), unquote(request.COOKIES.get("zone", ""))
    if (posted := request.POST.get("zone", "")) in _zones() and posted != user.time_zone:
        user.time_zone = posted
        user.save(update_fields=["time_zone"])
    known = (each for each in (user.time_zone, browsers) if each in _zones())
    return timezone.override(next(known, "UTC"))


class DateTimeField(forms.DateTimeField):
    def __init__(self, **options: Any) -> None:
        # Without `step`, a browser only accepts times with the same seconds as the initial value.
        widget = forms.DateTimeInput({"type": "datetime-local", "step": "any"}, "%Y-%m-%dT%H:%M:%S")
        super().__init__(required=False, widget=widget, **options)

    def validate(self, value: Any) -> None:
        if value and value.year not in _YEARS:
            raise forms.ValidationError(f"The year {value.year} looks like a slip.")


class ZoneField(forms.ChoiceField):
    def __init__(self) -> None:
        super().__init__(
            label="Time zone",
            choices=lambda: [(name, name.replace("_", " ")) for name in _zones()],
            initial=timezone.get_current_timezone_name,
            help_text="Of the times in this form.",
        )


class CountField(forms.IntegerField):
    """Empty means zero."""

    def __init__(self, most: int, **options: Any) -> None:
        super().__init__(min_value=0, max_value=most, required=False, **options)

    def clean(self, value: Any) -> int:
        return super().clean(value) or 0


class StudentField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label="Student's username")

    def clean(self, value: Any) -> User:
        name = super().clean(value)
        try:
            student = accounts.find(name)
        except Refusal as refusal:
            raise forms.ValidationError(str(refusal)) from None
        if student and student.role == Role.STUDENT:
            return student
        raise forms.ValidationError(f'The roster has no "{name}".')


def _exercises() -> list[tuple[str, str]]:
    editions = Edition.objects.filter(unseen=False)
    return [(each.exercise, f"{each.title} ({each.exercise})") for each in editions]


class TermsForm(forms.Form):
    title = forms.CharField(max_length=200)
    opens_at = DateTimeField(label="Opens", help_text="Empty: at once.")
    deadline = DateTimeField(help_text="Empty: none.")
    grace_minutes = CountField(
        MAX_GRACE_MINUTES, label="Grace, in minutes", help_text="Work this late is on time."
    )
    late_penalty = forms.FloatField(
        label="Penalty for each day late, in percent",
        min_value=0,
        max_value=100,
        required=False,
        help_text="Of the full marks, for each day begun. With this and the cut-off empty, late "
        "work is refused unless slip days cover it.",
    )
    slip_days = CountField(
        MAX_SLIP_DAYS,
        label="Slip days allowed",
        help_text="How many of their own a student may spend here. Give them under Teaching.",
    )
    cutoff = DateTimeField(label="Cut-off", help_text="No late work is taken after it.")
    zone = ZoneField()
    attempt_limit = forms.IntegerField(
        min_value=1, max_value=MAX_ATTEMPTS, required=False, help_text="Empty: none."
    )
    counts = forms.ChoiceField(label="What counts", choices=Assignment.Counts.choices)
    basis = Assignment._meta.get_field("basis").formfield(label="Speed")
    feedback = Assignment._meta.get_field("feedback").formfield()
    published = forms.BooleanField(label="Students can see it", required=False, initial=True)

    def values(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if name != "zone"}


class NewAssignmentForm(TermsForm):
    exercise = forms.ChoiceField(choices=_exercises)
    slug = forms.SlugField(
        label="Short name", max_length=100, help_text="For its address, and for warpgrade submit."
    )
    field_order = ["exercise", "title", "slug"]


class ExtensionForm(forms.Form):
    student = StudentField()
    deadline = DateTimeField(label="Their deadline")
    zone = ZoneField()
    extra_attempts = CountField(MAX_ATTEMPTS)


class ExtraTimeForm(forms.Form):
    student = StudentField()
    minutes = forms.IntegerField(
        label="Extra minutes, in all",
        min_value=0,
        max_value=MAX_EXTRA_MINUTES,
        help_text="Before, during or after a sitting. It replaces what they had.",
    )


class SlipDaysForm(forms.Form):
    slip_days = CountField(MAX_SLIP_DAYS, label="Slip days for each student, in all")


class PersonForm(forms.Form):
    name = forms.CharField(max_length=200, required=False)
    email = forms.EmailField(label="Email address", max_length=254, required=False)
    role = forms.ChoiceField(
        choices=[(Role.STUDENT.value, "Student"), (Role.ASSISTANT.value, "Teaching assistant")]
    )
    sections = forms.CharField(
        required=False,
        help_text="Separate several with semicolons. An assistant with none sees every student.",
    )
    extra_slip_days = CountField(MAX_SLIP_DAYS)

    def clean_sections(self) -> tuple[str, ...]:
        return sections_in(self.cleaned_data["sections"])
