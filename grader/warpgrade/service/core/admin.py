"""The admin site, where an instructor sees every record. Changes follow the API's rules."""

from typing import TYPE_CHECKING, Any

from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin  # noqa: F401 (registers Group, removed below)
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest

from warpgrade.service.core import accounts, models
from warpgrade.service.core.assignments import extend, save_assignment
from warpgrade.service.core.grading import regrade
from warpgrade.service.core.jobs import retry_now

if TYPE_CHECKING:
    ModelAdmin = admin.ModelAdmin[Any]
else:
    ModelAdmin = admin.ModelAdmin

admin.site.site_header = admin.site.site_title = "Warpgrade"
admin.site.unregister(Group)


def _author(request: HttpRequest) -> models.User:
    assert isinstance(request.user, models.User)
    return request.user


class ReadOnly(ModelAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False


@admin.register(models.User)
class Users(ModelAdmin):
    fields = list_display = ("username", "name", "email", "role", "is_active", "leaderboard_name")
    list_filter = ("role", "is_active")
    search_fields = ("username", "name", "email")
    ordering = ("username",)
    actions = ("make_sign_in_links", "make_tokens")

    @admin.action(description="Make a sign-in link for each")
    def make_sign_in_links(self, request: HttpRequest, users: QuerySet[models.User]) -> None:
        for user in users:
            link = accounts.sign_in_link(user) if user.is_person else "cannot sign in"
            self.message_user(request, f"{user}: {link}")

    @admin.action(description="Make an API token for each")
    def make_tokens(self, request: HttpRequest, users: QuerySet[models.User]) -> None:
        for user in users:
            self.message_user(request, f"{user}: {accounts.issue_token(user)[1]}")


@admin.register(models.Token)
class Tokens(ReadOnly):
    list_display = ("user", "label", "created_at", "revoked_at")
    actions = ("revoke",)

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        """Deleting an account also deletes its tokens, so it needs this permission."""
        return True

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, tokens: QuerySet[models.Token]) -> None:
        for token in tokens:
            accounts.revoke_token(token)


@admin.register(models.Assignment)
class Assignments(ModelAdmin):
    list_display = ("slug", "exercise", "practice", "published", "deadline", "basis", "feedback")
    list_filter = ("practice", "published")
    search_fields = ("slug", "title")

    def save_model(self, request: HttpRequest, obj: Any, form: object, change: bool) -> None:
        save_assignment(obj, _author(request))


@admin.register(models.Extension)
class Extensions(ModelAdmin):
    list_display = ("student", "assignment", "deadline", "extra_attempts")
    autocomplete_fields = ("student", "assignment")
    actions = None

    def get_readonly_fields(self, request: HttpRequest, obj: object = None) -> tuple[str, ...]:
        return ("student", "assignment") if obj else ()

    def save_model(self, request: HttpRequest, obj: Any, form: object, change: bool) -> None:
        obj.save()
        extend(obj.assignment, obj.student, _author(request), obj.deadline, obj.extra_attempts)

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        extend(obj.assignment, obj.student, _author(request))


@admin.register(models.Submission)
class Submissions(ReadOnly):
    list_display = ("student", "assignment", "attempt", "submitted_at", "status", "score", "fault")
    list_filter = ("status", "assignment")
    search_fields = ("student__username",)
    ordering = ("-submitted_at",)
    actions = ("grade_again",)

    @admin.action(description="Regrade")
    def grade_again(self, request: HttpRequest, chosen: QuerySet[models.Submission]) -> None:
        self.message_user(request, f"Queued to be regraded: {regrade(chosen)}.")


@admin.register(models.Verdict)
class Verdicts(ReadOnly):
    list_display = ("submission", "round", "score", "basis", "worker", "graded_at")
    list_select_related = ("submission__student", "submission__assignment")
    search_fields = ("submission__student__username",)
    exclude = ("report", "full_report")


@admin.register(models.Webhook)
class Webhooks(ModelAdmin):
    list_display = ("url", "active")

    def get_readonly_fields(self, request: HttpRequest, obj: object = None) -> tuple[str, ...]:
        return ("secret",) if obj else ()


@admin.register(models.Worker)
class Workers(ReadOnly):
    list_display = ("name", "queue", "seen_at", "obstacle")


@admin.register(models.Job)
class Jobs(ReadOnly):
    list_display = ("name", "queue", "created_at", "due_at", "faults", "failed", "error")
    list_filter = ("failed", "name")
    actions = ("retry", "drop")

    @admin.action(description="Try again now")
    def retry(self, request: HttpRequest, jobs: QuerySet[models.Job]) -> None:
        self.message_user(request, f"To be tried again: {retry_now(jobs)}.")

    @admin.action(description="Drop those that have failed for good")
    def drop(self, request: HttpRequest, jobs: QuerySet[models.Job]) -> None:
        self.message_user(request, f"Dropped: {jobs.filter(failed=True).delete()[0]}.")
