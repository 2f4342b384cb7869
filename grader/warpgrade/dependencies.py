"""What Warpgrade declares that it needs, and where this copy of it came from."""

import json
import tomllib
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.requirements import Requirement

from warpgrade.paths import PACKAGE


def declared(extra: str = "") -> list[Requirement]:
    """Warpgrade's requirements on this Python, or the further ones that `extra` adds."""
    if checkout := _checkout():
        project = tomllib.loads((checkout / "pyproject.toml").read_text("utf-8"))["project"]
        lines = project["optional-dependencies"][extra] if extra else project["dependencies"]
    else:
        installed = _distribution()
        everything = (installed and installed.requires) or []
        lines = [line for line in everything if ("extra ==" in line) == bool(extra)]
    needs = map(Requirement, lines)
    needed = [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
    for need in needed:
        need.marker = None
    return needed


def origin() -> str | None:
    """What to give pip to install this Warpgrade again. It is on no package index."""
    if checkout := _checkout():
        return str(checkout)
    installed = _distribution()
    record = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    url: str = record.get("url", "")
    if repository := record.get("vcs_info"):
        return f"{repository['vcs']}+{url}@{repository['commit_id']}"
    is_gone = url.startswith("file:") and not Path(unquote(urlsplit(url).path)).exists()
    return url if url and not is_gone else None


def _checkout() -> Path | None:
    top = PACKAGE.parent.parent
    return top if PACKAGE.parent.name == "grader" and (top / "pyproject.toml").is_file() else None


def _distribution() -> metadata.Distribution | None:
    return next(iter(metadata.distributions(name="warpgrade")), None)
