"""The soak test's submissions for vector-add, each with the first finding that it must get."""

from dataclasses import dataclass

from warpgrade.exercise.catalogue import find_exercise

CORRECT = find_exercise("vector-add").reference.read_text()
SPEC = """\
format: 1
title: Add two vectors
arguments:
  a:   {dtype: float32, shape: [n]}
  b:   {dtype: float32, shape: [n]}
  out: {dtype: float32, shape: [n], role: output}
correctness: {points: 60}
speed: {size: {virtual: {n: 50_000}}, tiers: [{within: 1.5, points: 40}]}
time_limit: %s
"""
TESTS = """\
import numpy as np
import pytest

@pytest.mark.parametrize("n", [1, 1000])
def test_add(run, rng, n):
    a, b = rng.random((2, n), dtype=np.float32)
    run(a=a, b=b).assert_close(out=a + b)
"""
LONG_SECONDS, SHORT_SECONDS = 20, 2


def make_exercise(folder, seconds):
    (folder / "solutions").mkdir(parents=True, exist_ok=True)
    (folder / "exercise.yaml").write_text(SPEC % seconds)
    (folder / "hidden_tests.py").write_text(TESTS)
    (folder / "solutions/reference.py").write_text(CORRECT)
    return folder


@dataclass(frozen=True)
class Faulty:
    name: str
    kind: str
    words: str
    body: str

    @property
    def seconds(self):
        """The time limit, which is short for a submission that hangs."""
        return SHORT_SECONDS if self.kind == "hang" else LONG_SECONDS

    def matches(self, result):
        first = next(iter(result["findings"]), {"kind": "", "message": ""})
        return (result["score"], first["kind"]) == (0, self.kind) and self.words in first["message"]

    @property
    def source(self):
        imports = "import ctypes, os, threading, time\nimport numpy as np\n"
        body = self.body.strip().replace("\n", "\n    ")
        return f"{imports}{CORRECT}\nright = solve\ndef solve(a, b, out):\n    {body}\n"


ENDLESS_KERNEL = """
@cuda.jit
def spin(out):
    out[0] = 1
    while out[0] > 0:
        out[0] = 3 - out[0]
spin[1, 1](out)
"""
ENDLESS_COMPILE = """
import numba.extending
def late(): pass
@numba.extending.overload(late)
def typed():
    while True: pass
cuda.jit(lambda out: late())[1, 1](out)
"""
FORKS = """
while True:
    try:
        if not os.fork():
            os.execv("/bin/sleep", ["sleep", "600"])
    except OSError:
        time.sleep(600)
"""
FILLS_DISK = """
try:
    for n in range(999):
        np.ones(2**21).tofile(str(n))
except OSError:
    time.sleep(600)
"""
ORPHANS = """
if not os.fork():
    os.fork()
    time.sleep(600)
os.makedirs("deep/er", 0o500)
raise ValueError
"""
FAULTY = (
    Faulty("crash", "exception", "Segmentation", "ctypes.string_at(0)"),
    Faulty("forks", "exception", "processes allowed", FORKS),
    Faulty("orphans", "exception", "ValueError", ORPHANS),
    Faulty("sleep", "hang", "Python code", "time.sleep(600)"),
    Faulty("output", "exception", "printed more", "while True: os.write(1, b'x' * 9999)"),
    Faulty("disk", "exception", "of files allowed", FILLS_DISK),
    Faulty("memory", "exception", "memory", "kept = [np.ones(2**24) for _ in range(999)]"),
    Faulty("overrun", "out-of-bounds", "", "right(a[:0], b, out)"),
    Faulty("endless kernel", "hang", "", ENDLESS_KERNEL),
    Faulty("endless compile", "hang", "Python code", ENDLESS_COMPILE),
    Faulty("syntax", "compile-error", "", "right(a, b, out"),
    Faulty("host", "rule", "", "out.copy_to_device(a.copy_to_host() + b.copy_to_host())"),
    Faulty("exit", "exception", "status 7", "os._exit(7)"),
)
