from django.contrib import admin

from warpgrade.service.core.admin import ModelAdmin, ReadOnly
from warpgrade.service.lti import models


@admin.register(models.Platform)
class Platforms(ModelAdmin):
    list_display = ("name", "issuer", "client_id", "active")


@admin.register(models.Identity)
class Identities(ModelAdmin):
    """Changing `user` links a platform's student to an account that they already had."""

    list_display = ("user", "platform", "subject", "role")
    readonly_fields = ("platform", "subject", "role")
    autocomplete_fields = ("user",)
    search_fields = ("user__username", "user__name", "user__email")

    def has_add_permission(self, request: object) -> bool:
        return False


@admin.register(models.GradeCell)
class GradeCells(ReadOnly):
    list_display = ("identity", "assignment", "delivered", "kept", "stamped_at")
    list_select_related = ("identity__user", "identity__platform", "assignment")

    def has_delete_permission(self, request: object, obj: object = None) -> bool:
        """Deleting a platform or an account also deletes its cells, so it needs this permission."""
        return True
