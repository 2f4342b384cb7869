"""What the reference does on the virtual GPU: proof that the tests can be passed, and its time."""

import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path

from warpgrade.cache import read_entry, write_entry
from warpgrade.exercise.catalogue import digest_of
from warpgrade.judge.compilers import describe_compilers
from warpgrade.paths import PACKAGE, cache_folder
from warpgrade.protocol.codec import ProtocolError, decode, encode
from warpgrade.protocol.ledger import Ledger

SEED = 0
"""The reference runs on fixed inputs, so that a score does not depend on who filled the cache."""


@dataclass(frozen=True)
class Baseline:
    tests: tuple[str, ...]
    """Those that count: all but the ones that the exercise itself skips."""
    ledger: Ledger | None
    """At the speed size."""
    others: tuple[str, ...] = ()
    """Tests on whose data the work at the speed size is replayed too."""


class BaselineCache:
    """The key covers the exercise with its card, the compilers, and all code, the model's too."""

    def __init__(self, exercise_digest: str, folder: Path | None = None) -> None:
        compilers = os.fsencode("\n".join(describe_compilers()))
        key = digest_of([(exercise_digest, _grader_digest().encode()), ("compilers", compilers)])
        self._path = (folder or cache_folder("references")) / f"{key}.json"

    def read(self) -> Baseline | None:
        try:
            baseline: Baseline = decode(json.loads(read_entry(self._path) or b""), Baseline)
        except (ValueError, ProtocolError):
            return None
        return baseline

    def write(self, baseline: Baseline) -> None:
        write_entry(self._path, json.dumps(encode(baseline, [])).encode())


@functools.cache
def _grader_digest() -> str:
    files = []
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__", "bundled"})
        paths = (Path(folder, name) for name in sorted(names))
        files += [(path.name, path.read_bytes()) for path in paths]
    return digest_of(files)
