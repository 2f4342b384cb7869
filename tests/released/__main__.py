"""Pins the installed Warpgrade: has it write a file in every stored format, and takes snapshots.

python -m tests.released [FOLDER]
"""

import argparse
import contextlib
import hashlib
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import warpgrade
from tests.released import snapshots
from tests.released.releases import (
    CHECKSUMS,
    COMMAND,
    HERE,
    HOME,
    PUBLIC_URL,
    RELEASES,
    SEED,
    SUBMISSIONS,
    VIRTUAL,
    Visitor,
    checksums,
    command,
    copy,
)
from tests.service.harness.processes import Deployment
from tests.service.harness.receiver import receiver
from tests.service.harness.waiting import until

CLASS = {"student1": "right", "student2": "slow", "student3": "wrong"}


def main():
    parser = argparse.ArgumentParser("python -m tests.released", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=HERE / warpgrade.__version__)
    target = parser.parse_args().folder
    if (target / CHECKSUMS).exists():
        parser.error(f"{target} is already pinned, and never changes. Raise the version first.")
    inputs = target / "inputs" if (target / "inputs").is_dir() else RELEASES[-1] / "inputs"
    with tempfile.TemporaryDirectory() as scratch:
        work, out = copy(inputs, Path(scratch, "work")), Path(scratch, "out")
        os.environ["WARPGRADE_DATA"] = str(work / "data")
        copy(inputs, out / "inputs")
        for step in (practice, outputs, batches, bundles, service, take_snapshots):
            print(f"Recording: {step.__name__}", flush=True)
            step(work, out)
        require_nothing_of_this_machine(out, scratch)
        (out / CHECKSUMS).write_text(checksums(out))
        copy(out, target)
    print(f"Pinned in {target}")


def practice(work, out):
    """An author's scaffold, a student pack, and progress in a course, in the pack and outside."""
    command("new", "scaffold", cwd=out)
    command("export", "student", "--out", work / "pack", cwd=work / "course")
    copy(work / "pack", out / "pack")
    for _ in range(2):
        command("hint", "course/scale", cwd=work)
    command("grade", "course/scale", SUBMISSIONS["slow"], *VIRTUAL, cwd=work, status=1)
    command("grade", "pack/exercises/scale", SUBMISSIONS["right"], *VIRTUAL, cwd=work)
    command("start", "vector-add", cwd=work)
    progress = (work / "data/progress.json").read_text()
    (out / "progress.json").write_text(progress.replace(str(work), HOME))


def outputs(work, out):
    (out / "results").mkdir()
    for name, path in SUBMISSIONS.items():
        arguments = ("course/scale", path, "--format", "json", "--seed", SEED, *VIRTUAL)
        done = command("grade", *arguments, cwd=work, status=int(name != "right"))
        (out / f"results/{name}.json").write_text(done.stdout)
    from_pack = snapshots.grade(work / "pack/exercises/scale", work / SUBMISSIONS["slow"])
    (out / "results/slow-from-the-pack.json").write_text(from_pack.to_json())
    snapshots.run_report(work)
    shutil.copyfile(work / "report.json", out / "run-report.json")


def batches(work, out):
    """One that has finished, and one that was stopped after its first verdict."""
    folder = out / "batch"
    (folder / "download").mkdir(parents=True)
    for student, answer in CLASS.items():
        shutil.copyfile(work / SUBMISSIONS[answer], folder / f"download/{student}.py")
    (folder / "export.csv").write_text("Username,Score\n" + "".join(f"{it},\n" for it in CLASS))
    batch = ("batch", work / "course/scale", "download", "--gradebook", "export.csv", *VIRTUAL)
    command(*batch, "--out", "finished", cwd=folder)
    arguments = [*COMMAND, *batch, "--out", "stopped", "--jobs", "1"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL) as running:
        while running.poll() is None and not list(folder.glob("stopped/reports/*.json")):
            time.sleep(0.01)
        running.terminate()
    assert not (folder / "stopped/grades.csv").exists(), "It finished before it could be stopped."


def bundles(work, out):
    """Less the copy of Warpgrade's code and the list of packages, which no later release reads."""
    folder = out / "bundles"
    for platform in ("prairielearn", "autolab", "classroom50"):
        command("export", platform, "course/scale", "--out", folder / platform, cwd=work)
    forwarding = ("--server", PUBLIC_URL, "--assignment", "lab")
    for name, options in (("gradescope", ()), ("gradescope-forwarding", forwarding)):
        arguments = ("gradescope", "course/scale", "--out", f"{name}.zip", *options)
        command("export", *arguments, cwd=work, WARPGRADE_TOKEN="test-only")
        with zipfile.ZipFile(work / f"{name}.zip") as archive:
            archive.extractall(folder / name)
    for name in ("warpgrade.zip", "requirements.txt"):
        for path in list(folder.rglob(name)):
            path.unlink()


def service(work, out):
    """A term's worth of one of everything, with a submission and a webhook still waiting."""
    folder = out / "service"
    settings = {"WARPGRADE_COURSE": str(work / "course"), "WARPGRADE_PUBLIC_URL": PUBLIC_URL}
    with receiver() as hook, Deployment(work / "service", **settings) as deployment:
        deployment.data.mkdir(parents=True)
        (deployment.data / "secret-key").write_text("test-only-" * 5)
        deployment.serve("--workers", 0)
        instructor = Visitor(deployment.url, deployment.token)
        instructor.fill_in(deployment.link.removeprefix(PUBLIC_URL))
        secrets = set_up_class(instructor, hook.url) | {"instructor": deployment.token}
        students = {name: Visitor(deployment.url, secrets[name]) for name in CLASS}
        worker = deployment.add_worker()
        certificate = pass_the_assessment(instructor, students["student1"], work)
        for name, answer in (("student1", "right"), ("student2", "wrong"), ("student2", "slow")):
            wait_for(instructor, students[name].submit("lab", work / SUBMISSIONS[answer], answer))
        until(lambda: len(hook.received) == 5, "the webhooks")
        hook.statuses += [503] * 10
        wait_for(instructor, students["student3"].submit("lab", work / SUBMISSIONS["wrong"]))
        worker.stop()
        students["student3"].submit("lab", work / SUBMISSIONS["right"])
        until(lambda: is_enqueued(deployment.data), "the queue to take the submission")
        until(lambda: len(hook.received) > 5, "a webhook to fail")

        folder.mkdir()
        (folder / "credential.jwt").write_text(instructor.get(f"{certificate}credential.jwt").text)
        secrets["cookie"] = instructor.session.cookies["sessionid"]
        write_json(folder / "test-only-secrets.json", secrets)
        write_json(folder / "answers.json", answers_of(instructor))
        snapshots.write(out, "http", snapshots.http(instructor, json.loads(hook.received[0][2])))
    for database in deployment.data.glob("*.sqlite3"):
        make_portable(database)
    copy(deployment.data, folder / "data")


def set_up_class(instructor, webhook_url):
    """Gives the secrets that the service has handed out."""
    roster = "".join(f"{name},Student {name[-1]},{name}@example.test\n" for name in CLASS)
    instructor.fill_in("/teaching/students/", list=f"username,name,email\n{roster}")
    terms = {"deadline": "2199-01-01T00:00:00Z", "attempt_limit": 1, "counts": "last"}
    instructor.create("assignments", slug="lab", title="Lab", exercise="scale", **terms)
    for student in ("student2", "student3"):
        instructor.create("assignments/lab/extensions", 200, student=student, extra_attempts=1)
    urls = {f"{it}_url": f"https://lms.example.test/{it}" for it in ("login", "token", "keys")}
    ids = {"issuer": "https://lms.example.test", "client_id": "client1", "deployment_ids": "1"}
    instructor.fill_in("/admin/lti/platform/add/", name="LMS", active="on", **ids, **urls)
    roles = dict.fromkeys(CLASS, "student") | {"platform": "platform", "revoked": "monitor"}
    tokens = {
        name: instructor.create("tokens", username=name, role=role, label="test-only")
        for name, role in roles.items()
    }
    instructor.send("DELETE", f"/api/v1/tokens/{tokens['revoked']['id']}", 204)
    webhook = instructor.create("webhooks", url=webhook_url)
    return {name: it["token"] for name, it in tokens.items()} | {"webhook": webhook["secret"]}


def pass_the_assessment(instructor, student, work):
    """Gives the path of the certificate."""
    instructor.fill_in("/teaching/assessments/final/", action="open", basis="modelled")
    links = instructor.fill_in("/teaching/students/links/", 200).text
    student.fill_in(re.search(r"student1,.*(/sign-in/\S+)", links)[1])
    student.fill_in("/account/", leaderboard_name="student1")
    student.fill_in("/assessments/final/")
    for number, exercise in enumerate(("scale", "tour"), 1):
        answer = work / "course" / exercise / "solutions/reference.py"
        wait_for(instructor, student.submit(f"final-{number}", answer))
    sittings = instructor.get("/teaching/assessments/final/sittings.csv").text
    return re.search(r"/certificates/[\w-]+/", sittings)[0]


def wait_for(instructor, submission):
    path = f"submissions/{submission['id']}"
    until(lambda: instructor.api(path)["status"] == "graded", "a grading")


def is_enqueued(data):
    query = "SELECT 1 FROM workflow_status WHERE status = 'ENQUEUED' AND queue_name = 'modelled'"
    with contextlib.closing(sqlite3.connect(data / "queue.sqlite3")) as queue:
        return queue.execute(query).fetchone()


def answers_of(instructor):
    """What the service says of its contents, by path, for a later release to say again."""
    lists = ("exercises", "assignments", "submissions", "gradebook", "tokens")
    as_json = [*(f"/api/v1/{name}" for name in lists), "/certificates/key.json", "/lti/keys/"]
    as_text = ["/api/v1/gradebook.csv", "/teaching/assessments/final/sittings.csv"]
    as_checksum = []
    for submission in instructor.api("submissions"):
        path = f"/api/v1/submissions/{submission['id']}"
        as_checksum.append(f"{path}/source")
        if submission["status"] == "graded":
            as_json.append(f"{path}/result")
            as_checksum.append(f"{path}/report")
    return {
        "json": {path: instructor.get(path).json() for path in as_json},
        "csv": {path: instructor.get(path).text for path in as_text},
        "sha256": {
            it: hashlib.sha256(instructor.get(it).content).hexdigest() for it in as_checksum
        },
    }


def make_portable(path):
    """Takes out this machine's name and the webhook's port, and leaves no journal or free page."""
    host = socket.gethostname()
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
        columns = database.execute(
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND c.name IN ('worker', 'executor_id')"
        )
        for table, column in columns.fetchall():
            change = f"UPDATE {table} SET {column} = replace({column}, ?, 'host-')"
            database.execute(change, [f"{host}-"])
        if path.name == "warpgrade.sqlite3":
            database.execute("UPDATE core_webhook SET url = 'http://hook.example.test/'")
        database.execute("VACUUM")


def take_snapshots(work, out):
    for take in (*snapshots.QUICK, *snapshots.SLOW):
        snapshots.write(out, take.__name__, take(work))


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def require_nothing_of_this_machine(out, scratch):
    places = (scratch, snapshots.CHECKOUT, sys.prefix, sys.base_prefix, Path.home())
    traces = [f"{place}/" for place in places if len(Path(place).parts) > 1 and place != "/usr"]
    pattern = "|".join([*map(re.escape, traces), rf"\b{re.escape(socket.gethostname())}-\d+-"])
    for path in filter(Path.is_file, out.rglob("*")):
        if found := re.search(pattern.encode(), path.read_bytes()):
            sys.exit(f"{path.relative_to(out)} holds {found[0].decode()}, so nothing was pinned.")


if __name__ == "__main__":
    main()
