"""Bundled exercises at a size that the virtual GPU can time many times over."""

import re
import shutil

from warpgrade.exercise.catalogue import find_exercise


def small_copy(name, folder, size, *solutions):
    """Copy an exercise, its reference and the named solutions, with one size for both devices."""
    bundled = find_exercise(name)
    copy = shutil.copytree(bundled.folder, folder / name)
    (copy / "solutions").mkdir()
    for file in ("reference.py", *solutions):
        shutil.copy(bundled.solutions / file, copy / "solutions")
    spec = copy / "exercise.yaml"
    spec.write_text(
        re.sub(r"size: .*", f"size: {{cuda: {size}, virtual: {size}}}", spec.read_text())
    )
    return copy
