"""A made-up class for `vector-add`, the command that grades it, and that command's processes."""

import contextlib
import sys
import zipfile
from pathlib import Path

from warpgrade.exercise.catalogue import find_exercise

EXERCISE = find_exercise("vector-add")
# The mix has right, wrong, slow, rule-breaking, CUDA C++, unparsable and untouched submissions.
MIX = (
    "reference", "wrong_no_guard", "reference", "slow_one_block", "syntax_error", "reference",
    "wrong_rounds_down", "good_cuda_cpp", "wrong_on_host", "starter",
)  # fmt: skip
FULL_MARKS = ("reference", "good_cuda_cpp")


def submissions(count):
    """Yield each file's name, as Canvas gives it, and its text. No two have the same text."""
    for number in range(count):
        kind = MIX[number % len(MIX)]
        if kind == "syntax_error":
            text = "def solve(a, b, out)\n    pass\n"
        else:
            path = EXERCISE.starter if kind == "starter" else EXERCISE.solutions / f"{kind}.py"
            text = path.read_text()
        late = "_LATE" if number % 7 == 6 else ""
        name = f"student{number:04}{late}_{1000 + number}_{50000 + number}_add.py"
        yield name, f"{text}\n# Number {number}\n"


def write_download(path, count):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in submissions(count):
            archive.writestr(name, text)
    return path


def command(verb, *arguments):
    options = ["--device", "virtual", "--sandbox", "local"]
    return [sys.executable, "-m", "warpgrade", verb, EXERCISE.id, *map(str, arguments), *options]


def children(pid):
    found = []
    for listing in Path("/proc", str(pid)).glob("task/*/children"):
        with contextlib.suppress(OSError):
            found += map(int, listing.read_text().split())
    return found


def descendants(pid, depth=100):
    below = children(pid) if depth else []
    return below + [deeper for child in below for deeper in descendants(child, depth - 1)]


def status(pid, field):
    """The first word of a line of /proc/PID/status, or nothing once the process has gone."""
    with contextlib.suppress(OSError, IndexError):
        text = "\n" + Path("/proc", str(pid), "status").read_text()
        return text.split(f"\n{field}:")[1].split()[0]
    return ""
