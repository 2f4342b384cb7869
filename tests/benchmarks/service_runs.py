"""How long a flood of Runs delays a graded submission. It must be one grading at most.

python -m tests.benchmarks.service_runs [--small] [--database sqlite]

One worker grades submissions with nothing else to do, and then while a class keeps the queue full
of Runs. `--small` only shows that it runs, and checks no ratio.
"""

import argparse
import os
import random
import statistics
import sys
import time

from tests.service.harness.benchmarking import Sender, cluster_for, connect_to_database, deployed
from tests.service.harness.course import RIGHT, add_samples_and_speed
from tests.service.harness.waiting import until

MOST_GRADINGS = 1.0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    options = parser.parse_args()
    students, samples = (10, 2) if options.small else (250, 21)
    with cluster_for(options.database) as cluster, deployed(cluster) as deployment:
        add_samples_and_speed(deployment.folder / "course/double")
        os.environ["WARPGRADE_COURSE"] = str(deployment.folder / "course")
        deployment.server.stop()
        connect_to_database(deployment.serve("--workers", 0))
        deployment.add_worker()
        sender = Sender(deployment)
        wait_for_a_score(sender)  # The first also runs the reference.
        quiet = [wait_for_a_score(sender)[0] for _ in range(samples)]
        waiting = flood(students)
        flooded, ahead = zip(*(wait_for_a_score(sender) for _ in range(samples)), strict=True)
        left = unfinished_runs().count()
    grading = statistics.median(quiet)
    usual, worst = (pick(flooded) / grading - 1 for pick in (statistics.median, max))
    print(f"From a submit to its score, with no Runs: {grading:.2f} s, at worst {max(quiet):.2f} s")
    print(f"With {waiting} Runs waiting, and {left} at the end: {statistics.median(flooded):.2f} s")
    print(f"The delay, in gradings: {usual:.2f}, at worst {worst:.2f}")
    print(f"Runs started ahead of a waiting submission: at most {max(ahead)}")
    sys.exit(not options.small and (worst > MOST_GRADINGS or max(ahead) > 1 or not left))


def unfinished_runs():
    from warpgrade.service.workspace import runs

    return runs.Run.objects.filter(status__in=runs.UNFINISHED)


def flood(students):
    """Each student starts as many Runs as they may. Returns once the worker is busy with them."""
    from warpgrade.service.core import accounts
    from warpgrade.service.core.models import Assignment, Job
    from warpgrade.service.workspace import runs

    assignment = Assignment.objects.get(slug="double")
    for number in range(students * runs.MAX_WAITING):
        student = accounts.get_or_create(f"student-{number % students}")
        runs.start_run(assignment, student, "mine.py", f"{RIGHT}# Run {number}\n".encode())
    until(lambda: not Job.objects.filter(handed_over=False).exists(), "the Runs to be queued")
    until(runs.Run.objects.filter(status="done").exists, "a Run to finish")
    return unfinished_runs().count()


def wait_for_a_score(sender):
    """The seconds from a submit to its score, and how many Runs were started meanwhile."""
    from warpgrade.service.core.models import Submission, Verdict

    queued = unfinished_runs().filter(status="queued")
    time.sleep(random.uniform(0.5, 1.5))  # So that it arrives at any point of a Run.
    key = sender.submit()
    before = queued.count()
    until(Submission.objects.filter(pk=key).exclude(status="queued").exists, "its grading")
    started = before - queued.count()
    verdict = until(Verdict.objects.filter(submission=key).first, "its score")
    return (verdict.graded_at - verdict.submission.submitted_at).total_seconds(), started


if __name__ == "__main__":
    main()
