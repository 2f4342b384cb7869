"""Kept apart from 0002, since PostgreSQL may refuse to alter a table that has pending updates."""

import unicodedata
from typing import Any

from django.db import migrations
from django.db.models import F


def fill(apps: Any, schema_editor: object) -> None:
    apps.get_model("core", "Submission").objects.update(raw_score=F("score"))
    accounts = apps.get_model("core", "User").objects
    users = list(accounts.only("username"))
    for user in users:
        user.caseless_username = unicodedata.normalize("NFKC", user.username.strip()).casefold()
    accounts.bulk_update(users, ["caseless_username"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("core", "0002_late_work_marking_and_people")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
