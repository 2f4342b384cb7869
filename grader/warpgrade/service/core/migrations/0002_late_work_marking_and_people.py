import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="CoursePolicy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "slip_days",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="Each student's, in all.",
                        validators=[django.core.validators.MaxValueValidator(366)],
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="assignment",
            name="cutoff",
            field=models.DateTimeField(
                blank=True, help_text="Nothing is taken after it.", null=True
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="grace_minutes",
            field=models.PositiveIntegerField(
                default=0, validators=[django.core.validators.MaxValueValidator(10080)]
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="late_penalty",
            field=models.FloatField(
                blank=True,
                help_text="Percent of the full marks, for each day begun.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(0),
                    django.core.validators.MaxValueValidator(100),
                ],
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="slip_days",
            field=models.PositiveIntegerField(
                default=0,
                help_text="How many of their slip days a student may spend on it.",
                validators=[django.core.validators.MaxValueValidator(366)],
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="days_late",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="submission",
            name="late_reason",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="submission",
            name="raw_score",
            field=models.FloatField(help_text="The grader's.", null=True),
        ),
        migrations.AddField(
            model_name="submission",
            name="slip_days",
            field=models.PositiveIntegerField(
                default=0, help_text="Those of its days that are free."
            ),
        ),
        migrations.AddField(
            model_name="token",
            name="assignment_ids",
            field=models.JSONField(editable=False, help_text="With none, any.", null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="sections",
            field=models.JSONField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="token",
            name="student_ids",
            field=models.JSONField(
                editable=False, help_text="With neither these nor sections, anyone.", null=True
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="caseless_username",
            field=models.TextField(db_index=True, default="", editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="extra_slip_days",
            field=models.PositiveIntegerField(
                default=0,
                editable=False,
                validators=[django.core.validators.MaxValueValidator(366)],
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="time_zone",
            field=models.CharField(
                blank=True,
                editable=False,
                help_text="The last that they set a time in.",
                max_length=100,
            ),
        ),
        migrations.AddField(
            model_name="verdict",
            name="full_report",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="verdict",
            name="full_result",
            field=models.TextField(blank=True, help_text="For staff, if `result` is redacted."),
        ),
        migrations.AlterField(
            model_name="submission",
            name="score",
            field=models.FloatField(help_text="After any late penalty.", null=True),
        ),
        migrations.AlterField(
            model_name="user",
            name="role",
            field=models.CharField(
                choices=[
                    ("student", "Student"),
                    ("assistant", "Assistant"),
                    ("instructor", "Instructor"),
                    ("platform", "Platform"),
                    ("monitor", "Monitor"),
                ],
                default="student",
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("adjust", "Adjusted"),
                            ("override", "Overridden"),
                            ("unmark", "Back to the grader's score"),
                            ("comment", "Comment"),
                            ("uncomment", "Comment removed"),
                            ("request", "Regrade requested"),
                            ("answer", "Request answered"),
                            ("extend", "Extension"),
                            ("penalty", "Late penalty changed"),
                            ("regrade", "Graded again"),
                        ],
                        max_length=10,
                    ),
                ),
                ("text", models.TextField()),
                ("before", models.FloatField(help_text="The score that counted.", null=True)),
                ("after", models.FloatField(null=True)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="core.assignment",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.TextField(blank=True)),
                (
                    "line",
                    models.PositiveIntegerField(
                        help_text="With none, it is on the whole.", null=True
                    ),
                ),
                ("code", models.TextField(blank=True, help_text="The text of that line.")),
                ("text", models.TextField()),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="core.submission",
                    ),
                ),
            ],
            options={
                "ordering": ["file", "line", "id"],
            },
        ),
        migrations.CreateModel(
            name="RegradeRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("answer", models.TextField(blank=True)),
                ("answered_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "answered_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="regrade_requests",
                        to="core.submission",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="ClassPage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "state",
                    models.TextField(help_text="A digest of the records that it was made from."),
                ),
                ("html", models.TextField()),
                ("made_at", models.DateTimeField()),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="core.assignment",
                    ),
                ),
                (
                    "viewer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("assignment", "viewer"), name="one_class_page_each"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Mark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("adjust", "Add or take off points"),
                            ("override", "Replace the score"),
                        ],
                        max_length=10,
                    ),
                ),
                ("points", models.FloatField()),
                (
                    "max_score",
                    models.FloatField(help_text="What the assignment was out of at the time."),
                ),
                ("reason", models.TextField()),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="marks",
                        to="core.assignment",
                    ),
                ),
                (
                    "student",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="marks",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("assignment", "student"), name="one_mark_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("section", models.CharField(db_index=True, max_length=200)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["section"],
                "constraints": [
                    models.UniqueConstraint(fields=("user", "section"), name="member_once")
                ],
            },
        ),
    ]
