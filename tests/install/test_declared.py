"""pyproject.toml names every package that the source imports."""

import ast
import sys
from importlib import metadata

from packaging.utils import canonicalize_name

from warpgrade.dependencies import declared
from warpgrade.languages.triton import TRITON
from warpgrade.paths import PACKAGE, bundled

EXTRAS = {"service": "server", "practice": "notebook"}
"""The folders whose files may also import what an extra brings."""
# These share a top-level name with others, so the name alone does not tell the distribution.
SHARED_NAMES = {"cuda.bindings", "cuda.core", "cuda.pathfinder", "numba.cuda"}


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_import_is_declared():
    providers = metadata.packages_distributions() | {"cuda": []}
    needs = {extra: {need.name for need in declared(extra)} for extra in ("", *EXTRAS.values())}
    course = [*bundled("exercises").rglob("*.py"), *bundled("solutions").rglob("*.py")]
    # `warpgrade install triton` fetches Triton's modules, and a driver imports the submission.
    own = {"warpgrade", "submission", *TRITON.modules, *sys.stdlib_module_names}
    undeclared, seen = set(), set()
    for file in [*PACKAGE.rglob("*.py"), *course]:
        folder = file.relative_to(PACKAGE).parts[0] if file.is_relative_to(PACKAGE) else ""
        for module in imported_modules(file):
            top, start = module.partition(".")[0], ".".join(module.split(".")[:2])
            if top in own or (file in course and file.with_name(f"{top}.py").exists()):
                continue
            names = [start] if start in SHARED_NAMES else providers.get(top, [])
            seen |= (found := set(map(canonicalize_name, names)))
            if not found & (needs[""] | needs[EXTRAS.get(folder, "")]):
                undeclared.add(f"{top} in {file}")
    assert undeclared == set()
    assert seen >= {"packaging", "cuda-pathfinder", "requests", "ipython"}
