"""The service in this process or as real commands, on SQLite and on PostgreSQL."""

import dataclasses
import shutil

import pytest
from asgiref.local import Local
from django.conf import settings
from django.core.cache import cache
from django.db import connections
from django.test import Client
from django.utils import timezone

from tests.service.harness import postgres
from tests.service.harness.course import write_course
from tests.service.harness.processes import Deployment
from warpgrade.service.config import Config
from warpgrade.service.database import django_database
from warpgrade.service.processes import lifecycle

# Test modules import models, which needs Django set up first.
lifecycle.set_up(Config(public_url="http://testserver"))

from warpgrade.exercise.course import open_course  # noqa: E402
from warpgrade.judge.request import blank_result  # noqa: E402
from warpgrade.result import Device, SpeedResult  # noqa: E402
from warpgrade.service.core import accounts, grading  # noqa: E402
from warpgrade.service.core.accepting import accept  # noqa: E402
from warpgrade.service.core.assignments import publish_course  # noqa: E402
from warpgrade.service.core.jobs import run_job  # noqa: E402
from warpgrade.service.core.models import Assignment, Job, Submission  # noqa: E402
from warpgrade.submission import Submission as Files  # noqa: E402


@pytest.fixture(scope="session")
def cluster():
    postgres.require()
    with postgres.Cluster() as started:
        yield started


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request):
    """Runs a test on both databases. For one: `@pytest.mark.parametrize("engine", ["sqlite"])`."""
    return request.param


@pytest.fixture(scope="session")
def _templates():
    """Migrated databases, by engine, for each test to copy."""
    return {}


@pytest.fixture
def database(engine, _templates, request, tmp_path, tmp_path_factory):
    """A new database with the course published, which this process is connected to."""
    cluster = request.getfixturevalue("cluster") if engine == "postgresql" else None
    config = Config(tmp_path / "data", public_url="http://testserver")
    config.data.mkdir()
    if engine not in _templates:
        name = cluster.create() if cluster else None
        template = Config(tmp_path_factory.mktemp("template"), cluster.url(name) if cluster else "")
        _connect(template)
        lifecycle.migrate()
        publish_course()
        connections.close_all()
        _templates[engine] = name or template.sqlite_file
    if cluster:
        name = cluster.create(_templates[engine])
        request.addfinalizer(lambda: cluster.drop(name))
        config = dataclasses.replace(config, database_url=cluster.url(name))
    else:
        shutil.copy(_templates[engine], config.sqlite_file)
    with pytest.MonkeyPatch.context() as patch:
        # Playwright keeps an event loop in the thread, which Django takes for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        _connect(config)
        yield config
        _connect(Config())


def _connect(config):
    connections.close_all()
    # Replace the whole store, since it keeps a second connection under Playwright's event loop.
    connections._connections = Local(thread_critical=True)
    connections.settings.update(
        connections.configure_settings({"default": django_database(config)})
    )
    settings.WARPGRADE = config
    cache.clear()


@pytest.fixture
def limits(database):
    """`limits(submissions_per_minute=2)` changes them for this process and test."""

    def change(**values):
        changed = dataclasses.replace(settings.WARPGRADE.limits, **values)
        settings.WARPGRADE = dataclasses.replace(settings.WARPGRADE, limits=changed)

    return change


@pytest.fixture
def instructor(database):
    return accounts.get_or_create("teacher", "instructor")


@pytest.fixture
def ada(database):
    return accounts.get_or_create("ada")


@pytest.fixture
def bob(database):
    return accounts.get_or_create("bob")


@pytest.fixture
def homework(database):
    return Assignment.objects.create(slug="homework", title="Homework", exercise="vector-add")


@pytest.fixture
def client_of(database):
    """`client_of(user)` is Django's test client with that user's session and token."""

    def client(user):
        token = accounts.issue_token(user)[1]
        made = Client(headers={"Authorization": f"Bearer {token}"})
        if user.is_person:
            made.force_login(user)
        return made

    return client


@pytest.fixture
def submit(database):
    def submit(assignment, student, source="def solve(a, b, out): pass", **options):
        return accept(assignment, student, "mine.py", source.encode(), **options).submission

    return submit


@pytest.fixture
def finish(database):
    """`finish(submission, 70)` records a made-up score as a worker would, with no grading."""

    def finish(submission, score, ratio=None):
        current = Submission.objects.get(pk=submission.pk)
        assignment = current.assignment
        blank = blank_result(
            open_course().exercise(assignment.exercise), Files({}, ""), current.seed
        )
        full = score == blank.max_score
        result = dataclasses.replace(
            blank,
            status="passed" if full else "failed",
            score=score,
            correct=full or ratio is not None,
            device=Device(grading.device_for(assignment.basis), "a stand-in"),
            speed=ratio and SpeedResult(assignment.basis, ratio, {}, None),
        )
        assert grading.record_score(current, result, f"<p>Report of {current.pk}</p>", "test", 1.0)
        Job.objects.filter(name="grade", arguments__submission=str(current.pk)).delete()
        submission.refresh_from_db()
        return submission

    return finish


@pytest.fixture
def run_jobs(database):
    """Runs each due job once, in this process. `early=True` also runs future retries."""

    def run(early=False):
        jobs = Job.objects.filter(failed=False).order_by("priority", "created_at")
        chosen = list(jobs if early else jobs.filter(due_at__lte=timezone.now()))
        for job in chosen:
            run_job(str(job.pk), job.run)
        return len(chosen)

    return run


@pytest.fixture
def deployment(database, tmp_path):
    """A `Deployment` on the test's database, with no process started yet."""
    with Deployment(tmp_path, database.database_url) as made:
        settings.WARPGRADE = dataclasses.replace(settings.WARPGRADE, public_url=made.url)
        yield made


@pytest.fixture
def served(deployment):
    """A real `warpgrade serve` with its own worker."""
    return deployment.serve("--sandbox", "local")


@pytest.fixture
def cheap_course(database, tmp_path, monkeypatch):
    """The folder of a course that has only `double`, for this process and those it starts."""
    folder = write_course(tmp_path / "course")
    monkeypatch.setenv("WARPGRADE_COURSE", str(folder))
    publish_course()
    return folder


@pytest.fixture
def double(cheap_course):
    return Assignment.objects.create(slug="graded", title="Graded", exercise="double")


@pytest.fixture
def netrc(tmp_path, monkeypatch):
    """A `.netrc` with a password for every host, which requests would send by default."""
    (tmp_path / "netrc").write_text("default login someone password unrelated\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
