"""The operator's configuration: a data folder, and the `WARPGRADE_*` variables."""

import dataclasses
import os
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from warpgrade.errors import UsageError
from warpgrade.files import lock, write_atomically

DATABASE_VARIABLE = "WARPGRADE_DATABASE_URL"
SECRET_VARIABLE = "WARPGRADE_SECRET_KEY"


@dataclass(frozen=True)
class Limits:
    """Each limit is set by a variable: `WARPGRADE_` and the field's name in capitals."""

    submission_bytes: int = 4 * 2**20
    submissions_per_minute: int = 10
    """Counted per student, whoever sends the submissions."""
    waiting_submissions: int = 20
    """How many ungraded submissions one student may have."""
    requests_per_minute: int = 600
    """Counted per account on each server. A platform's account gets 20 times as many."""
    worker_silence_seconds: int = 30
    """A worker that sends no heartbeat for this long loses its job to another worker."""
    grading_seconds: int = 1800
    """Stops a judge that hangs. It is far above a submission's own time limits."""


@dataclass(frozen=True)
class Config:
    """The defaults are for tools that only read the models, such as `makemigrations`."""

    data: Path | None = None
    database_url: str = field(default="", repr=False)
    """A PostgreSQL URL. If it is empty, SQLite files in `data` are used."""
    secret_key: str = field(default_factory=lambda: secrets.token_urlsafe(48), repr=False)
    public_url: str = "http://127.0.0.1:8000"
    any_host: bool = False
    """Accept any Host header. Set when the server is on a network and has no public URL."""
    trusted_proxy: str = ""
    limits: Limits = Limits()

    @property
    def sqlite_file(self) -> Path | None:
        return self.data / "warpgrade.sqlite3" if self.data and not self.database_url else None


active = Config()
"""The configuration that `settings` reads. `startup.set_up` replaces it before Django starts."""


def read_config(data: Path, own_url: str = Config.public_url) -> Config:
    """Read the variables, and touch no file. `own_url` is where the server listens."""
    return Config(
        data=data.expanduser().resolve(),
        database_url=_database_url(),
        public_url=_public_url() or own_url,
        trusted_proxy=os.environ.get("WARPGRADE_TRUSTED_PROXY", ""),
        limits=_limits(),
    )


def with_secret_key(config: Config) -> Config:
    """Load the secret key into `config`, creating the data folder and the key if needed."""
    assert config.data is not None
    file = config.data / "secret-key"
    try:
        config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        key = os.environ.get(SECRET_VARIABLE) or _read_or_create(file, config.secret_key)
    except OSError as error:
        raise UsageError(f"{config.data} cannot be the data folder: {error.strerror}.") from error
    if len(key) < 32:
        place = SECRET_VARIABLE if os.environ.get(SECRET_VARIABLE) else file
        raise UsageError(f"{place}: the secret key must have 32 characters or more.")
    return dataclasses.replace(config, secret_key=key)


def _read_or_create(path: Path, text: str) -> str:
    if not path.exists():
        with lock(path.with_suffix(".lock")):
            if not path.exists():
                write_atomically(path, text.encode(), mode=0o600)
    return path.read_text().strip()


def _database_url() -> str:
    url = os.environ.get(DATABASE_VARIABLE, "")
    scheme, _, rest = url.partition("://")
    if url and (scheme not in ("postgres", "postgresql") or not rest):
        raise UsageError(
            f"{DATABASE_VARIABLE} must look like postgresql://USER:PASSWORD@HOST/NAME. "
            "Unset it to use SQLite in the data folder."
        )
    return url and f"postgresql://{rest}"


def _public_url() -> str:
    url = os.environ.get("WARPGRADE_PUBLIC_URL", "").rstrip("/")
    try:
        parts = urlsplit(url)
        plain = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        plain = False
    if url and not (plain and url == f"{parts.scheme}://{parts.netloc}"):
        raise UsageError(
            f'WARPGRADE_PUBLIC_URL is "{url}". It must look like https://grader.example.edu, '
            "with no path."
        )
    return url


def _limits() -> Limits:
    chosen = {}
    for limit in dataclasses.fields(Limits):
        name = f"WARPGRADE_{limit.name.upper()}"
        if text := os.environ.get(name):
            if not (text.isascii() and text.isdigit() and int(text) > 0):
                raise UsageError(f'{name} is "{text}". It must be a whole number above 0.')
            chosen[limit.name] = int(text)
    return Limits(**chosen)
