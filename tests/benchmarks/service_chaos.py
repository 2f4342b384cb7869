"""Kills workers, the server and the database while submissions arrive, then counts the scores.

python -m tests.benchmarks.service_chaos [--submissions 500] [--rounds 4] [--database sqlite]
"""

import argparse
import collections
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.service.harness.benchmarking import Sender, cluster_for, connect_to_database, deployed
from tests.service.harness.receiver import receiver
from tests.service.harness.waiting import until

WORKERS = 3
BACKLOG = 6
"""Submissions stay this far ahead of the scores, so that kills fall on both."""


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--submissions", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=4, help="of each kind of kill")
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    options = parser.parse_args()
    started = time.monotonic()
    with (
        cluster_for(options.database) as cluster,
        deployed(cluster, WARPGRADE_WORKER_SILENCE_SECONDS="6") as deployment,
        receiver() as hook,
    ):
        connect_to_database(deployment)
        problems = Chaos(deployment, cluster, hook).run(options.submissions, options.rounds)
    print("\n".join(problems) or "Every accepted submission has exactly one score, the right one.")
    print(f"{time.monotonic() - started:.0f} s")
    sys.exit(bool(problems))


class Chaos:
    def __init__(self, deployment, cluster, hook):
        from warpgrade.service.core import models

        self.models, self.deployment, self.cluster, self.hook = models, deployment, cluster, hook
        self.sender = Sender(deployment)
        self.allowed = 0
        self.kills = collections.Counter()

    def run(self, count, rounds):
        self.models.Webhook.objects.create(url=self.hook.url)
        for _ in range(WORKERS):
            self.deployment.add_worker()
        for worker in self.deployment.workers:
            worker.said("is grading")
        kinds = [self.kill_worker, self.kill_server, self.kill_worker]
        blows = [*kinds, *([self.kill_database] if self.cluster else [])] * rounds
        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(self.send, count)
            for number, blow in enumerate(blows, start=1):
                self.await_scores(count * number // (len(blows) + 1))
                self.allowed += BACKLOG // 2
                blow()
            self.await_scores(count)
            sending.result()
        until(lambda: not self.read(self.models.Job.objects.exists), "the last job")
        print(f"{count} submissions, {WORKERS} workers. Killed: {dict(self.kills)}")
        return self.problems()

    def send(self, count):
        for number in range(count):
            until(lambda: number < self.allowed, "room for a submission")  # noqa: B023
            self.sender.submit()

    def await_scores(self, count):
        def scored():
            return self.read(self.models.Submission.objects.filter(status="graded").count)

        while (done := scored()) < count:
            self.allowed = max(self.allowed, done + BACKLOG)
            until(lambda: scored() > done, f"score {done + 1}")

    def read(self, query):
        from warpgrade.service.database import retry_on_outage

        return retry_on_outage(query)

    def kill_worker(self):
        worker = self.deployment.workers[self.kills["workers"] % WORKERS]
        worker.kill()
        worker.start()
        self.kills["workers"] += 1

    def kill_server(self):
        self.deployment.server.kill()
        self.deployment.server.start().said("is serving")
        self.kills["server"] += 1

    def kill_database(self):
        # A worker that finds no database as it starts says so and exits.
        for worker in self.deployment.workers:
            worker.said("is grading")
        self.cluster.crash()
        time.sleep(2)
        self.cluster.start()
        self.kills["database"] += 1

    def problems(self):
        deserved = self.sender.deserved
        scores, events = collections.defaultdict(list), collections.defaultdict(set)
        for key, score in self.models.Verdict.objects.values_list("submission", "score"):
            scores[str(key)].append(score)
        for _, headers, body in self.hook.received:
            events[json.loads(body)["data"]["id"]].add(headers["webhook-id"])
        found = [
            f"{key}: scores {scores[key]} for {score}, and {len(events[key])} webhook events"
            for key, score in deserved.items()
            if scores[key] != [score] or len(events[key]) != 1
        ]
        if (kept := self.models.Submission.objects.count()) != len(deserved):
            found.append(f"{len(deserved)} were accepted, and {kept} are kept")
        dead = (worker for worker in self.deployment.workers if worker.process.poll() is not None)
        return found + [f"A worker died by itself: {worker.log.read_text()}" for worker in dead]


if __name__ == "__main__":
    main()
