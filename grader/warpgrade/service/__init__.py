"""The service: an HTTP API, pages and a durable queue around the judge. It needs `[server]`.

`core` holds the models, the rules and the background jobs. `api`, `pages`, `lti`, `assessments`
and `workspace` are built on it. `processes` holds the server and the worker.
"""

import importlib.util

from warpgrade.errors import UsageError

_LIBRARIES = (
    "django", "ninja", "dbos", "dj_database_url", "waitress", "whitenoise", "standardwebhooks",
    "prometheus_client", "jwcrypto", "jwt", "pylti1p3", "pydantic", "django_ace", "latex2mathml",
    "mdit_py_plugins",
)  # fmt: skip


def require_extra() -> None:
    if missing := [name for name in _LIBRARIES if importlib.util.find_spec(name) is None]:
        from warpgrade.dependencies import declared
        from warpgrade.doctor.checks import pip

        raise UsageError(
            f"The service needs the server extra ({missing[0]} is not installed). "
            f"Install it with:\n{pip('install', *map(str, declared('server')))}"
        )
