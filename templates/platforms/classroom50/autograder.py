"""Classroom 50 runs this in a student's checkout. Any status but 0 is an error, with no score."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BUNDLE = Path(__file__).resolve().parent
CHECKOUT = Path.cwd()

# A student can commit these, as files, folders or links.
for planted in (CHECKOUT / "result.json", CHECKOUT / "release-body.md"):
    if planted.is_dir() and not planted.is_symlink():
        shutil.rmtree(planted)
    planted.unlink(missing_ok=True)

with tempfile.TemporaryDirectory(prefix="warpgrade-bundle-") as home:
    install = ["sh", BUNDLE / "installer/install.sh", home, "once", CHECKOUT]
    grade = ["sh", Path(home, "run"), "classroom50", BUNDLE / "task", CHECKOUT]
    sys.exit(subprocess.call(install, cwd=home) or subprocess.call(grade, cwd=home))
