"""How much longer each page takes with a large class than with a small one.

python -m tests.benchmarks.service_pages [--database sqlite|postgresql] [--students 20 2000]
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from tests.service.harness.benchmarking import cluster_for
from warpgrade.service.config import Config
from warpgrade.service.processes import lifecycle

LIMIT = 10
REPEATS = 9
EXERCISE = "vector-add"
LABS, ATTEMPTS = 3, 3
"""Each student sends this many attempts to each of this many assignments."""


def enrol_class(count):
    """Copies of one real grading, each with code and a score of its own. One in ten is late."""
    from django.utils import timezone

    from warpgrade.exercise.course import open_course
    from warpgrade.judge.grading import grade
    from warpgrade.report.html.page import html_report
    from warpgrade.service.core import models, people
    from warpgrade.service.core.assignments import publish_course

    publish_course()
    rows = (f"s{n:05},Student {n},s{n}@example.org,Lab {n % 10}" for n in range(count))
    people.enrol("\n".join(("username,name,email,section", *rows)))
    models.User.objects.update(leaderboard_name="Someone")
    students, rng = list(models.User.objects.order_by("pk")), random.Random(1)
    exercise = open_course().exercise(EXERCISE)
    result = grade(exercise.folder, exercise.reference, device="virtual", sandbox="local")
    graded = {"round": 1, "result": result.to_json(), "report": html_report(result), "seconds": 1}
    terms = {"exercise": EXERCISE, "deadline": timezone.now() + timedelta(1), "late_penalty": 10}
    reference = exercise.reference.read_text()
    for number in range(LABS):
        lab = models.Assignment.objects.create(slug=f"lab{number}", title=f"Lab {number}", **terms)
        sent = models.Submission.objects.bulk_create(
            models.Submission(
                assignment=lab, student=student, sender=student, attempt=attempt + 1, seed=1,
                filename="mine.py", status="graded", max_score=100, correct=True,
                score=(score := rng.randint(40, 100)), raw_score=score, ratio=rng.uniform(1, 9),
                days_late=rng.random() < 0.1,
            )
            for student in students
            for attempt in range(ATTEMPTS)
        )  # fmt: skip
        models.Source.objects.bulk_create(
            models.Source(submission=each, content=varied(reference, rng)) for each in sent
        )
        verdicts = [models.Verdict(submission=each, score=each.score, **graded) for each in sent]
        for verdict in models.Verdict.objects.bulk_create(verdicts, batch_size=100):
            verdict.submission.verdict = verdict
        models.Submission.objects.bulk_update(sent, ["verdict"], batch_size=200)
        mark_some(lab, sent[:: 10 * ATTEMPTS])
    return students


def varied(source, rng):
    lines = (
        " ".join(rng.choice("+-*/") + " 1" for _ in range(rng.randint(1, 6))) for _ in range(6)
    )
    return "\n    ".join((source, "\ndef own():", *(f"x = 1 {line}" for line in lines))).encode()


def mark_some(lab, submissions):
    from warpgrade.service.core import accounts, marking
    from warpgrade.service.core.assignments import extend

    teacher = accounts.get_or_create("teacher", "instructor")
    for each in submissions:
        marking.set_mark(lab, each.student, teacher, "adjust", -1, "A reason")
        marking.add_comment(each, teacher, "A comment")
        marking.request_regrade(each, each.student, "An appeal")
        extend(lab, each.student, teacher, lab.deadline + timedelta(1))


def seconds_by_page(count):
    from django.db import connection
    from django.test import Client

    from warpgrade.service.assessments import exams, sittings
    from warpgrade.service.core import accounts, class_pages, people
    from warpgrade.service.core.models import Assignment

    students = enrol_class(count)
    exam = exams.open_exam(next(iter(exams.all_exams())), "modelled")
    for each in students:
        sittings.start(exam, each)
    first, teacher = students[0], accounts.find("teacher")
    assistant = people.update(
        accounts.get_or_create("ta", "assistant"), teacher, ["Lab 0", "Lab 1"]
    )
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("ANALYZE")  # As its autovacuum soon would.
    lab, sent = "/teaching/assignments/lab0/", f"/submissions/{first.submissions.first().pk}/"
    pages = {
        "home": (first, "/"),
        "workspace": (first, "/assignments/lab0/"),
        "leaderboard": (first, "/assignments/lab0/leaderboard/"),
        "submission": (first, sent),
        "assessment": (first, f"/assessments/{exam.pk}/"),
        "account": (first, "/account/"),
        "teaching": (teacher, "/teaching/"),
        "teaching, assistant": (assistant, "/teaching/"),
        "assignment": (teacher, lab),
        "class page": (teacher, f"{lab}class/"),
        "marking": (teacher, f"{lab}students/{first.pk}/"),
        "gradebook": (teacher, "/teaching/gradebook/"),
        "gradebook, assistant": (assistant, "/teaching/gradebook/"),
        "roster": (teacher, "/teaching/students/"),
        "student": (teacher, f"/teaching/students/{first.pk}/"),
        "requests": (teacher, "/teaching/requests/"),
        "held": (teacher, "/teaching/held/"),
        "sittings": (teacher, f"/teaching/assessments/{exam.pk}/"),
        "(gradebook.csv)": (teacher, "/teaching/gradebook.csv"),
    }
    started = time.perf_counter()
    class_pages.make_page.function(Assignment.objects.get(slug="lab0").pk, teacher.pk)
    seconds = {"(making the class page)": time.perf_counter() - started}
    for name, (user, path) in pages.items():
        client = Client()
        client.force_login(user)
        seconds[name] = statistics.median(timed(client, path) for _ in range(REPEATS))
    return seconds


def timed(client, path):
    started = time.perf_counter()
    assert client.get(path).status_code == 200, path
    return time.perf_counter() - started


def measure(database, count):
    """In a process of its own, since Django is set up only once."""
    with cluster_for(database) as cluster, tempfile.TemporaryDirectory() as folder:
        url = cluster.url(cluster.create()) if cluster else ""
        lifecycle.set_up(Config(Path(folder), url, public_url="http://testserver"))
        lifecycle.migrate()
        print(json.dumps(seconds_by_page(count)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="postgresql")
    parser.add_argument("--students", type=int, nargs=2, default=[20, 2000])
    parser.add_argument("--only", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        return measure(options.database, options.only)
    command = [sys.executable, "-m", __spec__.name, "--database", options.database, "--only"]
    small, large = (
        json.loads(subprocess.check_output([*command, str(n)])) for n in options.students
    )
    for name in small:
        times = f"{1000 * small[name]:7.1f} ms {1000 * large[name]:7.1f} ms"
        print(f"{name:24} {times} {large[name] / small[name]:5.1f} times")
    worst = max(large[name] / small[name] for name in small if not name.startswith("("))
    print(f"The worst page takes {worst:.1f} times as long. The limit is {LIMIT}.")
    return None


if __name__ == "__main__":
    main()
