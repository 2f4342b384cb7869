"""Real processes that die, stall or differ, and a database that comes back from a backup."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from django.db import connections

from tests.machine import lacking
from tests.service.harness import postgres
from tests.service.harness.course import RIGHT, TESTS, write_course
from tests.service.harness.processes import Deployment, descendants
from tests.service.harness.waiting import until
from warpgrade.client import Service
from warpgrade.service.core import accounts
from warpgrade.service.core.models import Job, Submission, Verdict, Worker

pytestmark = pytest.mark.slow

SLOW_TO_LOAD = RIGHT + "import time; time.sleep(3)\n"
OPERATING = Path(__file__).parents[2] / "docs/operators/operating.md"


def has_status(submission, status):
    return Submission.objects.filter(pk=submission.pk, status=status).exists()


def test_a_stalled_workers_job_is_taken_over_and_scored_once(double, deployment, ada, submit):
    # Accepted with no server running, as if one had died right after the commit.
    submission = submit(double, ada, SLOW_TO_LOAD)
    deployment.environment["WARPGRADE_WORKER_SILENCE_SECONDS"] = "6"
    stalled = deployment.add_worker()
    deployment.serve("--workers", 0)
    until(lambda: has_status(submission, "running"), "the grading to start")
    stalled.process.send_signal(signal.SIGSTOP)
    rescuer = deployment.add_worker()
    until(lambda: has_status(submission, "graded"), "the takeover")
    name = rescuer.said(r"(\S+) is grading")[1]
    assert rescuer.stop() == 0

    stalled.process.send_signal(signal.SIGCONT)
    after = submit(double, ada, RIGHT)
    until(lambda: has_status(after, "graded"), "the stalled worker to go on")
    assert list(submission.verdicts.values_list("worker", "score")) == [(name, 100)]


@pytest.mark.parametrize("engine", ["postgresql"])
def test_a_worker_with_another_exercise_stands_aside_and_shares_no_password(
    double, deployment, cluster, ada, submit, tmp_path
):
    own = write_course(tmp_path / "stale")
    (own / "double/hidden_tests.py").write_text(TESTS + "# older\n")
    worker = deployment.add_worker(WARPGRADE_COURSE=str(own), WARPGRADE_TOOLCHAINS=str(tmp_path))
    deployment.serve("--workers", 0)
    worker.said("not installed.*warpgrade install cuda")
    submission = submit(double, ada, RIGHT + "import os; print('set:', dict(os.environ))\n")
    worker.said("stands aside")
    until(Worker.objects.filter(obstacle__contains="hash").exists, "its report")
    assert 'warpgrade_workers_aside{basis="modelled"} 1.0' in deployment.get(
        "/metrics", accounts.issue_token(accounts.get_or_create("prometheus", "monitor"))[1]
    )
    assert has_status(submission, "queued")

    (own / "double/hidden_tests.py").write_text(TESTS)
    until(lambda: has_status(submission, "graded"), "the grading")
    result = Verdict.objects.get().result
    assert "set:" in result
    assert cluster.password not in result
    templates = descendants(worker.process.pid)
    assert templates
    for pid in templates:
        assert cluster.password.encode() not in Path(f"/proc/{pid}/environ").read_bytes()


def documented(program):
    """The commands of the operator's page that start with it."""
    return re.findall(rf"^{program} .*", OPERATING.read_text(), re.MULTILINE)


def test_the_documented_backup_restores_scores_tokens_and_the_queue(
    engine, double, deployment, ada, submit, finish, tmp_path, request
):
    if engine == "sqlite" and not shutil.which("sqlite3"):
        lacking("needs sqlite3")
    token = accounts.issue_token(ada)[1]
    scored, waiting = finish(submit(double, ada), 70), submit(double, ada, RIGHT)
    deployment.serve("--workers", 0)
    until(Job.objects.filter(handed_over=True).exists, "the job to be queued")

    def shell(command, service):
        path = f"{postgres.programs()}:{os.environ['PATH']}"
        variables = os.environ | service.environment | {"DATA": str(service.data), "PATH": path}
        subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=variables)

    (tmp_path / "new/data").mkdir(parents=True)
    if engine == "sqlite":
        url, (back_up, restore) = "", documented("sqlite3")
    else:
        cluster = request.getfixturevalue("cluster")
        url, (back_up, restore) = cluster.url(cluster.create()), documented("pg_(?:dump|restore)")
    shell(back_up, deployment)
    deployment.close()
    connections.close_all()

    with Deployment(tmp_path / "new", url) as restored:
        shell(restore, restored)
        service = Service(restored.serve("--sandbox", "local").url, token)
        service.wait(str(waiting.pk))
        assert [service.result(str(each.pk))["score"] for each in (scored, waiting)] == [70, 100]
