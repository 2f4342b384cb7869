"""The instructors' forms. A form with times also names the time zone that they are read in."""

import functools
import zoneinfo
from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from warpgrade.service.core.models import Assignment, Edition, Role, User
from warpgrade.service.core.models.assignments import MAX_ATTEMPTS

_SESSION_KEY = "zone"
_YEARS = range(2000, 3000)


@functools.cache
def _zones() -> list[str]:
    return ["UTC", *sorted(name for name in zoneinfo.available_timezones() if "/" in name)]


def in_zone(request: HttpRequest) -> timezone.override:
    """Activate the time zone that was posted last. Validate and render forms inside this."""
    if (posted := request.POST.get("zone")) in _zones():
        request.session[_SESSION_KEY] = posted
    return timezone.override(str(request.session.get(_SESSION_KEY, "UTC")))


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


class StudentField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(label="Student's username")

    def clean(self, value: Any) -> User:
        name = User.normalize_username(super().clean(value))
        if student := User.objects.filter(role=Role.STUDENT, username=name).first():
            return student
        raise forms.ValidationError(f'The roster has no "{name}".')


def _exercises() -> list[tuple[str, str]]:
    editions = Edition.objects.filter(unseen=False)
    return [(each.exercise, f"{each.title} ({each.exercise})") for each in editions]


class TermsForm(forms.Form):
    title = forms.CharField(max_length=200)
    opens_at = DateTimeField(label="Opens", help_text="Empty: at once.")
    deadline = DateTimeField(help_text="Empty: none.")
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
    extra_attempts = forms.IntegerField(min_value=0, max_value=MAX_ATTEMPTS, required=False)


class ExtraTimeForm(forms.Form):
    student = StudentField()
    minutes = forms.IntegerField(
        label="Extra minutes, in all",
        min_value=0,
        max_value=366 * 24 * 60,
        help_text="Before, during or after a sitting. It replaces what they had.",
    )
