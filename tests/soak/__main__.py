import argparse
import collections
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import warpgrade
from tests.soak import submissions
from tests.soak.resources import Resources
from warpgrade.sandbox import choose
from warpgrade.sandbox.confine import libc
from warpgrade.sandbox.forkserver import warm_starts

# Neither shares a factor with 3 or with the number of faults, so each way meets many of them.
DOCKER_EVERY, COLD_EVERY = 14, 19
MAX_GROWTH_BYTES = 16 * 2**20


class Soak:
    def __init__(self, top, docker):
        self.ways, self.wrong = collections.Counter(), []
        self.docker = choose("docker") if docker else None
        self._top = top
        (top / "tmp").mkdir()
        os.environ.update(TMPDIR=str(top / "tmp"), WARPGRADE_DATA=str(top / "progress"))
        tempfile.tempdir = None
        self._exercises = {
            seconds: submissions.make_exercise(top / f"within-{seconds}", seconds)
            for seconds in (submissions.LONG_SECONDS, submissions.SHORT_SECONDS)
        }
        self.watched = [top / "tmp", *self._exercises.values()]

    def grade(self, way, faulty=None):
        exercise = self._exercises[faulty.seconds if faulty else submissions.LONG_SECONDS]
        path = self._top / "mine.py"
        path.write_text(faulty.source if faulty else submissions.CORRECT)
        if way == "cold":
            command = [sys.executable, "-m", "warpgrade", "grade", exercise, path, "--format=json"]
            options = ["--device=virtual", "--sandbox=local"]
            done = subprocess.run([*command, *options], capture_output=True)
            result = json.loads(done.stdout)
            if done.returncode != (1 if faulty else 0):
                self.wrong.append(f"exit status {done.returncode} for {faulty or 'sound'}")
        else:
            sandbox = "docker" if way == "docker" else "local"
            result = warpgrade.grade(exercise, path, device="virtual", sandbox=sandbox).to_dict()
        if not (faulty.matches(result) if faulty else result["status"] == "passed"):
            name = faulty.name if faulty else "sound"
            self.wrong.append(f"{name} ({way}): {result['error'] or result['findings'][:1]}")

    def step(self, number):
        way = "cold" if number % COLD_EVERY == 0 else "warm"
        way = "docker" if self.docker and number % DOCKER_EVERY == 0 else way
        faulty = submissions.FAULTY[number // 3 % len(submissions.FAULTY)]
        self.ways[way, number % 3 == 0] += 1
        self.grade(way, faulty if number % 3 == 0 else None)


def soak(top, gradings, docker):
    libc.prctl(libc.PR_SET_CHILD_SUBREAPER, 1)  # An orphan stays ours, and so is seen.
    run = Soak(top, docker)
    at_start = Resources.now(run.watched, run.docker)
    with warm_starts():
        for way in ("warm", "docker") if docker else ("warm",):
            run.grade(way)  # Loads the libraries, and starts the templates.
        before = Resources.now(run.watched, run.docker)
        for number in range(1, gradings + 1):
            run.step(number)
            print(f"\r{number} of {gradings}", end="", file=sys.stderr, flush=True)
        after = Resources.now(run.watched, run.docker)
    left = after.gained_since(before)
    left["processes"] += Resources.now([], None).gained_since(at_start)["processes"]
    left["files"] = after.gained_since(at_start)["files"]
    growth = after.resident_bytes - before.resident_bytes

    print(file=sys.stderr)
    for way in sorted({way for way, _ in run.ways}):
        print(f"{way}: {run.ways[way, False]} sound, {run.ways[way, True]} faulty")
    print(f"wrong verdicts: {len(run.wrong)}", *run.wrong, sep="\n  ")
    print("left:", ", ".join(f"{count} {name}" for name, count in left.items()))
    print(f"memory: {before.resident_bytes >> 20} MiB, then {growth / 2**20:+.1f} MiB")
    return not run.wrong and not any(left.values()) and growth <= MAX_GROWTH_BYTES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.soak")
    parser.add_argument("gradings", type=int, nargs="?", default=300)
    parser.add_argument("--docker", action="store_true", help="grade some in containers")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        Path(folder).chmod(0o755)  # As root, each job runs as a user of its own.
        clean = soak(Path(folder), options.gradings, options.docker)
    sys.exit(not clean)
