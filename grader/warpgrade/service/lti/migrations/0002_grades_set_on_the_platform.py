from typing import Any

from django.db import migrations, models


def note_own_shares(apps: Any, schema_editor: object) -> None:
    """Without this, a score that was sent earlier would look as if it had been set by hand."""
    for cell in apps.get_model("lti", "GradeCell").objects.exclude(delivered=""):
        score, _, out_of, *_ = cell.delivered.split()
        cell.own_shares = [float(score) / (float(out_of) or 1)]
        cell.save()


class Migration(migrations.Migration):
    dependencies = [
        ("lti", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="gradecell",
            name="kept",
            field=models.CharField(
                blank=True,
                help_text="A grade set on the platform, and left as it is.",
                max_length=100,
            ),
        ),
        migrations.AddField(
            model_name="gradecell",
            name="mark_sent",
            field=models.BigIntegerField(
                help_text="The last mark in the log when sent.", null=True
            ),
        ),
        migrations.AddField(
            model_name="gradecell",
            name="own_shares",
            field=models.JSONField(
                default=list,
                help_text="Of the full marks. Any other in the cell was put there by hand.",
            ),
        ),
        migrations.AddField(
            model_name="gradecell",
            name="readable",
            field=models.BooleanField(
                default=False, help_text="Whether the platform lets us read it."
            ),
        ),
        migrations.AddField(
            model_name="gradecell",
            name="submitted_at",
            field=models.DateTimeField(help_text="The time that the platform has.", null=True),
        ),
        migrations.RunPython(note_own_shares, migrations.RunPython.noop),
    ]
