from django.apps import AppConfig


class WorkspaceConfig(AppConfig):
    name = "warpgrade.service.workspace"

    def ready(self) -> None:
        # Importing these registers a signal receiver and a job.
        from warpgrade.service.workspace import profiles, runs  # noqa: F401
