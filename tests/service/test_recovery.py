"""Real processes that die, stall or differ, and a database that comes back from a backup."""

import contextlib
import json
import os
import re
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from django.db import connections

from tests.service.harness import postgres
from tests.service.harness.course import RIGHT, TESTS, write_course
from tests.service.harness.processes import COMMAND, Deployment, descendants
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
    """The command of the operator's page that starts with it."""
    return re.search(rf"^{program} .*\.backup.*", OPERATING.read_text(), re.MULTILINE)[0]


def test_the_documented_backup_restores_scores_tokens_and_the_queue(
    engine, double, deployment, ada, bob, submit, finish, limits, tmp_path, request
):
    token = accounts.issue_token(ada)[1]
    scored, waiting = finish(submit(double, ada), 70), submit(double, ada, RIGHT)
    deployment.serve("--workers", 0)
    until(Job.objects.filter(handed_over=True).exists, "the job to be queued")

    def shell(command, service):
        path = f"{Path(sys.executable).parent}:{postgres.programs()}:{os.environ['PATH']}"
        variables = os.environ | service.environment | {"DATA": str(service.data), "PATH": path}
        return subprocess.Popen(command, shell=True, cwd=tmp_path, env=variables)

    limits(submissions_per_minute=10**6, waiting_submissions=10**6)
    backing_up = shell(documented("warpgrade backup"), deployment)
    while backing_up.poll() is None:
        finish(submit(double, bob), 50)
    assert backing_up.returncode == 0
    assert stat.S_IMODE((tmp_path / "monday.backup").stat().st_mode) == 0o600
    deployment.close()
    connections.close_all()

    cluster = request.getfixturevalue("cluster") if engine == "postgresql" else None
    (tmp_path / "new").mkdir()
    with Deployment(tmp_path / "new", cluster.url(cluster.create()) if cluster else "") as restored:
        assert shell(documented("pg_restore" if cluster else "install"), restored).wait() == 0
        service = Service(restored.serve("--sandbox", "local").url, token)
        service.wait(str(waiting.pk))
        assert [service.result(str(each.pk))["score"] for each in (scored, waiting)] == [70, 100]
        # Each of those that were written meanwhile is there with all its rows, or not at all.
        restored.token = deployment.token
        bobs = json.loads(restored.get("/api/v1/submissions?student=bob&limit=3"))
        assert len(bobs) == 3
        for each in bobs:
            path = f"/api/v1/submissions/{each['id']}"
            assert restored.get(f"{path}/source")
            assert each["status"] != "graded" or restored.get(f"{path}/result")


@pytest.mark.parametrize("engine", ["sqlite"])
@pytest.mark.parametrize("last", ["server", "worker"])
def test_a_clean_stop_leaves_a_whole_database_file(last, double, deployment, ada, submit, tmp_path):
    processes = {"server": deployment.serve("--workers", 0).server}
    processes["worker"] = deployment.add_worker()
    sent = submit(double, ada, RIGHT)
    until(lambda: has_status(sent, "graded"), "the grading")
    # This process stays connected, so SQLite does not tidy up by itself.
    for name in sorted(processes, key=lambda name: name == last):
        submit(double, ada, RIGHT)
        assert processes[name].stop() == 0
    assert (deployment.data / "warpgrade.sqlite3-wal").stat().st_size == 0
    copy = shutil.copy(deployment.data / "warpgrade.sqlite3", tmp_path)
    with contextlib.closing(sqlite3.connect(copy)) as alone:
        assert alone.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert alone.execute("SELECT count(*), max(score) FROM core_submission").fetchall() == [
            (3, 100)
        ]


def test_a_backup_that_fails_says_why_and_leaves_no_file(engine, database, tmp_path, request):
    out = tmp_path / "out"
    out.mkdir()
    (out / "old").write_text("kept")

    def fails(target, status, reason, data=database.data, url=database.database_url, **more):
        command = [*COMMAND, "backup", "--data", data, target]
        variables = os.environ | {"WARPGRADE_DATABASE_URL": url, **more}
        ran = subprocess.run(command, capture_output=True, text=True, env=variables)
        assert (ran.returncode, reason in ran.stderr) == (status, True), ran.stderr
        assert [(path.name, path.read_text()) for path in out.iterdir()] == [("old", "kept")]
        return ran.stderr

    fails(out / "old", 2, "exists already")
    fails(out / "no/such", 2, "cannot be written")
    if engine == "sqlite":
        fails(out / "new", 2, "No server has run", data=tmp_path / "elsewhere")
        (tmp_path / "warpgrade.sqlite3").write_text("Not a database at all.")
        fails(out / "new", 3, "not a database", data=tmp_path)
    else:
        cluster = request.getfixturevalue("cluster")
        fails(out / "new", 3, "pg_dump is not installed", PATH=str(out))
        for name in (cluster.create(), "no_such_database"):
            said = fails(out / "new", 3, "does not exist", url=cluster.url(name))
            assert cluster.password not in said
