"""A batch that is killed twice must end as an unbroken one does.

    python tests/benchmarks/batch_kills.py [--students N] [--jobs N]

Exits 1 if the results differ, anyone was graded twice, or a process outlived its batch.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from classes import command, descendants, status, write_download

PROGRESS = re.compile(r"\[(\d+)/\d+\] (\w+):")
DYING_SECONDS = 60


def run(download, out, options, kill_at=None):
    """Who was graded, and which processes outlived a SIGKILL sent once `kill_at` were done."""
    graded, processes = [], []
    arguments = command("batch", download, "--out", out, *options)
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as batch:
        for line in batch.stderr:
            if not (progress := PROGRESS.match(line)):
                print(f"  {line}", end="")
                continue
            graded.append(progress[2])
            if kill_at and int(progress[1]) >= kill_at and not processes:
                processes = descendants(batch.pid)
                batch.kill()
    if batch.returncode != (-9 if kill_at else 0):
        sys.exit(f"The batch ended with status {batch.returncode}.")
    deadline = time.monotonic() + DYING_SECONDS
    while processes and time.monotonic() < deadline:
        time.sleep(0.05)
        processes = [pid for pid in processes if status(pid, "State") not in ("", "Z")]
    return graded, processes


def results(out):
    files = [out / "grades.csv", out / "class.html", *(out / "reports").iterdir()]
    return {path.name: path.read_bytes() for path in files}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    count, jobs = options.students, ["--jobs", options.jobs]
    with tempfile.TemporaryDirectory() as name:
        broken, whole = Path(name, "broken"), Path(name, "whole")
        download = write_download(Path(name, "class.zip"), count)
        # No seed is given, so the folder must keep the one that the first run drew.
        runs = [run(download, broken, jobs, at) for at in (count // 3, 2 * count // 3, None)]
        seed = re.search(r'"seed": (\d+)', (broken / "reports/1000.json").read_text())[1]
        run(download, whole, [*jobs, "--seed", seed])
        resumed, unbroken = results(broken), results(whole)
    differing = [name for name in resumed | unbroken if resumed.get(name) != unbroken.get(name)]
    times = Counter(student for graded, _ in runs for student in graded)
    twice = [student for student, number in times.items() if number > 1]
    survivors = [pid for _, processes in runs for pid in processes]
    rows = resumed["grades.csv"].count(b"\n") - 1
    print(f"graded in each run: {[len(graded) for graded, _ in runs]}; {rows} rows in grades.csv")
    print(f"files that differ from the unbroken run's: {differing or 'none'}")
    print(f"graded twice: {twice or 'nobody'}; processes left: {survivors or 'none'}")
    return 1 if differing or twice or survivors or rows != count else 0


if __name__ == "__main__":
    sys.exit(main())
