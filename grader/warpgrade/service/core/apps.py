from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "warpgrade.service.core"
    verbose_name = "Course"

    def ready(self) -> None:
        # Importing these registers their jobs.
        from warpgrade.service.core import class_pages, grading, webhooks  # noqa: F401
