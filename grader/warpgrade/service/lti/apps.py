from django.apps import AppConfig


class LtiConfig(AppConfig):
    name = "warpgrade.service.lti"
    verbose_name = "LTI"

    def ready(self) -> None:
        # Importing this registers its job and its signal receiver.
        from warpgrade.service.lti import passback  # noqa: F401
