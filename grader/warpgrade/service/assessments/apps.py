from django.apps import AppConfig


class AssessmentsConfig(AppConfig):
    name = "warpgrade.service.assessments"

    def ready(self) -> None:
        # Importing these registers their signal receivers.
        from warpgrade.service.assessments import certificates, records, sittings  # noqa: F401
