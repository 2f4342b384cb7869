"""Django's settings, all derived from one `Config`."""

from typing import Any
from urllib.parse import urlsplit

from warpgrade.paths import bundled
from warpgrade.service import config
from warpgrade.service.database import django_database

WARPGRADE = config.active

INSTALLED_APPS = [
    "warpgrade.service.core",
    "warpgrade.service.keys",
    "warpgrade.service.lti",
    "warpgrade.service.assessments",
    "warpgrade.service.workspace",
    "warpgrade.service.pages",
    "django_ace",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "ninja",  # For its copy of Swagger UI.
]
MIDDLEWARE = [
    "warpgrade.service.api.errors.errors_as_json",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "warpgrade.service.pages.access.content_security_policy",
]
CSRF_FAILURE_VIEW = "warpgrade.service.pages.access.stale_form"
ROOT_URLCONF = "warpgrade.service.urls"

DATABASES = {"default": django_database(WARPGRADE)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

AUTH_USER_MODEL = "core.User"
LOGIN_URL = "sign-in"
SECRET_KEY = WARPGRADE.secret_key
_public = urlsplit(WARPGRADE.public_url)
_host = f"[{_public.hostname}]" if ":" in str(_public.hostname) else _public.hostname
ALLOWED_HOSTS = ["*"] if WARPGRADE.any_host else [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [WARPGRADE.public_url]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
SESSION_COOKIE_AGE = 180 * 24 * 3600  # A whole term, since signing in again needs a new link.

MAX_REQUEST_BYTES = 2 * WARPGRADE.limits.submission_bytes + 2**20
"""Above the limit on a submission, so that a slightly oversized file gets the API's own error."""
DATA_UPLOAD_MAX_MEMORY_SIZE = FILE_UPLOAD_MAX_MEMORY_SIZE = MAX_REQUEST_BYTES

TEMPLATES: list[dict[str, Any]] = [
    {
        "BACKEND": "django.template.backends.jinja2.Jinja2",
        "DIRS": [bundled("templates") / "service"],
        "OPTIONS": {
            "environment": "warpgrade.service.pages.rendering.environment",
            "context_processors": ["warpgrade.service.pages.review.partials"],
        },
    },
    {
        # Only the admin site uses Django's own template engine.
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    },
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [bundled("templates") / "service" / "static"]
WHITENOISE_USE_FINDERS = True

USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        "warpgrade": {"handlers": ["stderr"], "level": "INFO"},
        "django": {"handlers": ["stderr"], "level": "ERROR"},
        "waitress": {"handlers": ["stderr"], "level": "ERROR"},
    },
}
