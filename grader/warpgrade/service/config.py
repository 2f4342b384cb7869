"""What an operator sets: a data folder, and `WARPGRADE_*` variables."""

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
    """Each is set by its name in capitals, after `WARPGRADE_`."""

    submission_bytes: int = 4 * 2**20
    submissions_per_minute: int = 10
    """For each student, whoever sends them."""
    waiting_submissions: int = 20
    """For each student."""
    requests_per_minute: int = 600
    """For each account on each server; a platform, which speaks for many, gets 20 times that."""
    worker_silence_seconds: int = 30
    """After this long with no heartbeat, a worker's job goes to another."""
    grading_seconds: int = 1800
    """A backstop for a judge that hangs, far above a submission's own limits."""


@dataclass(frozen=True)
class Config:
    """The defaults serve tools that only look at the models, such as `makemigrations`."""

    data: Path | None = None
    database_url: str = field(default="", repr=False)
    """PostgreSQL's. With none, SQLite files in `data` are used."""
    secret_key: str = field(default_factory=lambda: secrets.token_urlsafe(48), repr=False)
    public_url: str = "http://127.0.0.1:8000"
    any_host: bool = False
    """Whether to answer to any name: the server is on a network, and was not told its own."""
    trusted_proxy: str = ""
    limits: Limits = Limits()

    @property
    def sqlite_file(self) -> Path | None:
        return self.data / "warpgrade.sqlite3" if self.data and not self.database_url else None


active = Config()
"""The one that `settings` reads. `startup.set_up` replaces it first."""


def read_config(data: Path, own_url: str = Config.public_url) -> Config:
    """`own_url` is where the server listens. Touches no file."""
    return Config(
        data=data.expanduser().resolve(),
        database_url=_database_url(),
        public_url=_public_url() or own_url,
        trusted_proxy=os.environ.get("WARPGRADE_TRUSTED_PROXY", ""),
        limits=_limits(),
    )


def with_kept_secret(config: Config) -> Config:
    """Makes the data folder, and the secret key in it, if they are not there."""
    assert config.data is not None
    try:
        config.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        key = os.environ.get(SECRET_VARIABLE) or _keep(
            config.data / "secret-key", config.secret_key
        )
    except OSError as error:
        raise UsageError(f"{config.data} cannot be the data folder: {error.strerror}.") from error
    if len(key) < 32:
        place = SECRET_VARIABLE if os.environ.get(SECRET_VARIABLE) else config.data / "secret-key"
        raise UsageError(f"{place}: the secret key must have 32 characters or more.")
    return dataclasses.replace(config, secret_key=key)


def _keep(path: Path, text: str) -> str:
    """The file's text, which is `text` unless another process wrote it first."""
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
