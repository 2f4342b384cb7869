from django.apps import AppConfig


class LtiConfig(AppConfig):
    name = "warpgrade.service.lti"
    verbose_name = "LTI"

    def ready(self) -> None:
        # Importing these registers their job and their signal receivers.
        from warpgrade.service.lti import passback, records  # noqa: F401
