"""What the service's benchmarks share: a deployment of the cheap course, with no rate limits."""

import contextlib
import tempfile
from pathlib import Path

from django.db import connections

from tests.service.harness.course import RIGHT, WRONG, write_course
from tests.service.harness.postgres import Cluster
from tests.service.harness.processes import Deployment
from tests.service.harness.waiting import TIMEOUT_SECONDS
from warpgrade.client import Service
from warpgrade.service.config import Config
from warpgrade.service.processes import lifecycle

STUDENTS = 50


def cluster_for(database):
    return Cluster() if database == "postgresql" else contextlib.nullcontext()


@contextlib.contextmanager
def deployed(cluster, **environment):
    with tempfile.TemporaryDirectory(prefix="warpgrade-trial-") as name:
        folder = Path(name)
        environment |= {
            "WARPGRADE_COURSE": str(write_course(folder / "course")),
            "WARPGRADE_SUBMISSIONS_PER_MINUTE": "1000000",
            "WARPGRADE_WAITING_SUBMISSIONS": "1000000",
            "WARPGRADE_REQUESTS_PER_MINUTE": "1000000",
        }
        url = cluster.url(cluster.create()) if cluster else ""
        with Deployment(folder, url, **environment) as deployment:
            yield deployment.serve("--workers", 0)


def connect_to_database(deployment):
    """After this, the process can import the models, and they show that deployment's database."""
    lifecycle.set_up(Config(deployment.data, deployment.environment["WARPGRADE_DATABASE_URL"]))
    deployment.callback(connections.close_all)


class Sender:
    """Submits for students in turn, each time a file of its own. Every third is wrong."""

    def __init__(self, deployment):
        self.service = Service(deployment.url, deployment.token, retry_seconds=TIMEOUT_SECONDS)
        self._file = deployment.folder / "mine.py"
        self.deserved = {}

    def submit(self):
        number = len(self.deserved)
        source, score = (RIGHT, 100) if number % 3 else (WRONG, 0)
        self._file.write_text(f"{source}# {number}\n")
        student = f"student-{number % STUDENTS}"
        receipt = self.service.submit("double", self._file, student=student, key=str(number))
        self.deserved[receipt.id] = score
        return receipt.id
