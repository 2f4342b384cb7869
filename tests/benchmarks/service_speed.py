"""Whether a backlog slows submitting, and whether a second worker adds to the rate of grading.

python -m tests.benchmarks.service_speed [--small] [--database sqlite]

Run it on two idle cores or more. `--small` only shows that it runs, and checks no ratio.

Each worker is given one core, as if it were a machine of its own. With `--unpinned`, the first
worker's processes spread over the core that the second will need.
"""

import argparse
import os
import statistics
import sys
import time

from tests.service.harness.benchmarking import Sender, cluster_for, connect_to_database, deployed
from tests.service.harness.waiting import until

MOST_SLOWING = 2.0
LEAST_GAIN = 1.6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--unpinned", action="store_true")
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    options = parser.parse_args()
    waiting, samples, gradings = (40, 2, 3) if options.small else (1000, 21, 40)
    with cluster_for(options.database) as cluster, deployed(cluster) as full:
        connect_to_database(full)
        with deployed(cluster) as empty:
            slowing = compare_submits(empty, full, waiting, samples)
        cores = sorted(os.sched_getaffinity(0))
        first, second = (cores, cores) if options.unpinned else (cores[:1], cores[-1:])
        one = rate_with_another_worker(full, gradings, first)
        two = rate_with_another_worker(full, 2 * gradings, second)
    print(
        f"Gradings a second: {one:.2f} with one worker, {two:.2f} with two: {two / one:.2f} times"
    )
    sys.exit(not options.small and (slowing > MOST_SLOWING or two / one < LEAST_GAIN))


def compare_submits(empty, full, waiting, samples):
    """Two services, in turns. The empty one has a worker, which is idle whenever one is timed."""
    from warpgrade.service.core.models import Job

    idle, busy = Sender(empty), Sender(full)
    empty.add_worker()
    for _ in range(waiting):
        busy.submit()
    until(lambda: not Job.objects.filter(handed_over=False).exists(), "the backlog to be queued")
    idle.service.wait(idle.submit())
    with_none, with_many = [], []
    for _ in range(samples):
        with_many.append(timed(busy.submit)[0])
        seconds, key = timed(idle.submit)
        with_none.append(seconds)
        idle.service.wait(key)
    none, many = statistics.median(with_none), statistics.median(with_many)
    print(
        f"A submit: {1000 * none:.1f} ms with none waiting, {1000 * many:.1f} ms with {waiting}: "
        f"{many / none:.2f} times"
    )
    return many / none


def timed(action):
    time.sleep(0.5)  # Each starts on a machine that has settled.
    started = time.perf_counter()
    value = action()
    return time.perf_counter() - started, value


def rate_with_another_worker(deployment, gradings, cores):
    """On the backlog, from when the new worker has done its first, which starts from cold."""
    from warpgrade.service.core.models import Verdict

    own_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    worker = deployment.add_worker()
    os.sched_setaffinity(0, own_cores)
    name = worker.said(r"(\S+) is grading")[1]
    first = until(Verdict.objects.filter(worker=name).order_by("graded_at").first, "a grading")
    later = Verdict.objects.filter(graded_at__gt=first.graded_at).order_by("graded_at")
    until(lambda: later.count() >= gradings, "the gradings")
    return gradings / (later[gradings - 1].graded_at - first.graded_at).total_seconds()


if __name__ == "__main__":
    main()
