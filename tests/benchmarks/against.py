"""Grading correct answers with this checkout, against an earlier commit, in turns.

python -m tests.benchmarks.against COMMIT [EXERCISE...]

`command` is a whole `warpgrade grade`, and `worker` a grading in a process that has graded before.
It fails above 1.15 times in all, or if one seed gives two results.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
EXERCISES = ["vector-add", "transpose", "reduce-sum", "histogram", "matmul", "compact", "softmax"]
ROUNDS, LIMIT = 5, 1.15
WORKER = """
import sys, warpgrade
from warpgrade.sandbox.forkserver import warm_starts
with warm_starts():
    for line in sys.stdin:
        result = warpgrade.grade(*line.split(), device="virtual", sandbox="local", seed=1)
        print(result.status, flush=True)
"""


class Tree:
    def __init__(self, folder, cache):
        paths = {"PYTHONPATH": str(folder / "grader"), "WARPGRADE_CACHE": str(cache)}
        self._where = {"cwd": folder, "env": os.environ | paths, "text": True}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 1}
        self.process = subprocess.Popen([sys.executable, "-c", WORKER], **pipes, **self._where)
        self._results = {}

    def command(self, name):
        words = ["grade", name, f"solutions/{name}/reference.py", "--seed=1", "--format=json"]
        words += ["--device=virtual", "--sandbox=local"]
        result = subprocess.check_output([sys.executable, "-m", "warpgrade", *words], **self._where)
        assert self._results.setdefault(name, result) == result, f"{name} gave two results"

    def worker(self, name):
        print(name, f"solutions/{name}/reference.py", file=self.process.stdin)
        assert self.process.stdout.readline() == "passed\n"


def median_seconds(trees, way, name):
    samples = [[] for _ in trees]
    for _ in range(1 + ROUNDS):  # The first round fills the caches.
        for tree, seconds in zip(trees, samples, strict=True):
            start = time.perf_counter()
            way(tree, name)
            seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds[1:]) for seconds in samples]


def compare(trees, way, names):
    rows = []
    for name in names:
        rows.append(median_seconds(trees, way, name))
        now, before = rows[-1]
        print(f"{way.__name__:8} {name:18} {now:5.2f} s {before:5.2f} s {now / before:5.2f}")
    ratio = sum(row[0] for row in rows) / sum(row[1] for row in rows)
    print(f"{way.__name__:8} {'in all':34} {ratio:5.2f}", flush=True)
    return ratio


def unpack(commit, folder):
    archive = subprocess.check_output(["git", "archive", "--prefix=old/", commit], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder / "old"


def main(commit, *names):
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name)).chmod(0o755)  # A sandbox runs as another user.
        trees = Tree(CHECKOUT, folder / "cache"), Tree(unpack(commit, folder), folder / "old-cache")
        with trees[0].process, trees[1].process:
            ratios = [
                compare(trees, way, names or EXERCISES) for way in (Tree.command, Tree.worker)
            ]
    return max(ratios) > LIMIT


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
