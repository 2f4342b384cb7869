"""The first release's records, put in each database at that release's schema and migrated."""

import dataclasses
import hashlib
import json
import shutil

import pytest
from django.conf import settings
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.test import Client

from tests.released.breaks import lost
from tests.released.releases import PUBLIC_URL, RELEASES
from warpgrade.service.assessments import certificates
from warpgrade.service.config import Config
from warpgrade.service.core import accounts
from warpgrade.service.core.models import Submission, User
from warpgrade.service.database import django_database
from warpgrade.service.lti.models import GradeCell
from warpgrade.service.processes import lifecycle

pytestmark = pytest.mark.slow
PINNED = next(each for each in RELEASES if each.name == "0.1.0") / "service"
APPS = ("core", "keys", "lti", "assessments")


@pytest.fixture
def old_models(database, tmp_path):
    """The test's database as the first release left it, and that release's models."""
    shutil.copytree(PINNED / "data", tmp_path / "pinned")
    settings.WARPGRADE = dataclasses.replace(database, public_url=PUBLIC_URL)
    pinned = {"default": django_database(Config(tmp_path / "pinned"))}
    connections.settings["pinned"] = connections.configure_settings(pinned)["default"]
    first = [(app, "0001_initial") for app in APPS]
    MigrationExecutor(connection).migrate([("workspace", None), *first])
    apps = MigrationExecutor(connection).loader.project_state(first).apps
    models = [it for it in apps.get_models(include_auto_created=True) if it._meta.app_label in APPS]
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
            model.objects.bulk_create(list(model.objects.using("pinned").all()))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    connections["pinned"].close()
    del connections["pinned"], connections.settings["pinned"]
    return apps


def test_every_score_token_and_certificate_is_intact(old_models):
    def old(name):
        return old_models.get_model(name).objects

    twin = old("core.User").create(username="STUDENT1", password="!")
    platform, assignment = old("lti.Platform").get(), old("core.Assignment").get(slug="lab")
    identity = old("lti.Identity").create(platform=platform, subject="s", user=twin)
    old("lti.GradeCell").create(
        identity=identity, assignment=assignment, delivered="75.0 of 100.0 for 0b6f"
    )
    lifecycle.migrate()

    assert [accounts.find(name).name for name in ("student1", "STUDENT1")] == ["Student 1", ""]
    assert accounts.find("Student2").name == "Student 2"
    assert GradeCell.objects.get(identity=identity.pk).own_shares == [0.75]
    User.objects.filter(pk=twin.pk).delete()

    secrets = json.loads((PINNED / "test-only-secrets.json").read_text())
    owners = [
        accounts.user_for_token(secrets[name]) for name in ("student2", "platform", "revoked")
    ]
    assert [owner and owner.role for owner in owners] == ["student", "platform", None]
    client = Client(headers={"Authorization": f"Bearer {secrets['instructor']}"})
    stored = json.loads((PINNED / "answers.json").read_text())
    assert lost(stored["json"], {path: client.get(path).json() for path in stored["json"]}) == []
    for path, checksum in stored["sha256"].items():
        assert hashlib.sha256(client.get(path).content).hexdigest() == checksum, path
    scores = Submission.objects.exclude(score=None).values_list("score", "raw_score")
    assert len(scores) > 5
    assert all(score == raw for score, raw in scores)
    assert certificates.verify((PINNED / "credential.jwt").read_text()).holder == "Student 1"
