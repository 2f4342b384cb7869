"""The cache folder for compiled instructions, named by a hash of the virtual GPU's source."""

import functools
import hashlib
from pathlib import Path

from warpgrade.paths import cache_folder


@functools.cache
def _version() -> str:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def cache_path() -> Path:
    return cache_folder("virtual") / _version()
