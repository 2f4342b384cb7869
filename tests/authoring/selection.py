"""Which bundled exercises the slow suite verifies: those that a change touches, and a sample.

The change is all that differs from `WARPGRADE_BASE`, which by default is where this branch left
`origin/main`. With `WARPGRADE_BASE=all`, or with no history to go by, the whole course is verified.
"""

import os
import random
import subprocess
from pathlib import Path

SAMPLE = 16
_FOLDERS = ("exercises", "solutions")


def to_verify(ids, root=Path(__file__).parents[2]):
    def git(*arguments):
        ran = subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True)
        return None if ran.returncode else ran.stdout.split("\n")[:-1]

    base, head = os.environ.get("WARPGRADE_BASE"), git("rev-parse", "HEAD")
    if not base:
        fork = git("merge-base", "HEAD", "origin/main")
        base = fork[0] if fork and fork != head else "HEAD~"
    changed = None if base == "all" else git("diff", "--name-only", base, "--", *_FOLDERS)
    if changed is None:
        return list(ids)
    changed += git("ls-files", "--others", "--exclude-standard", *_FOLDERS)
    touched = {Path(path).parts[1] for path in changed}
    # Drawn from the commit, so that a run can be repeated and every exercise has its turn.
    sample = random.Random(head[0]).sample(ids, min(SAMPLE, len(ids)))
    return [name for name in ids if name in touched or name in sample]
