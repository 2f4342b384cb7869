"""Schemathesis against a server of our own. `WARPGRADE_FUZZ_EXAMPLES` makes it go further."""

import os
import re
import subprocess
import sys

import pytest

from warpgrade.service.core import accounts
from warpgrade.service.core.models import Job

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error(deployment, homework, ada, instructor, submit, finish):
    submission = finish(submit(homework, ada), 70)
    deployment.environment["WARPGRADE_REQUESTS_PER_MINUTE"] = "1000000"
    deployment.serve("--workers", 0)
    _, token = accounts.issue_token(instructor)
    (deployment.folder / "schemathesis.toml").write_text(
        f"""
        [dictionaries]
        slugs = {{ values = ["homework", "vector-add"] }}
        students = {{ values = ["ada"] }}
        ids = {{ values = ["{submission.pk}"] }}
        [parameters]
        "path.slug" = {{ dictionary = "slugs", probability = 0.7 }}
        "body.assignment" = {{ dictionary = "slugs", probability = 0.7 }}
        "body.student" = {{ dictionary = "students", probability = 0.7 }}
        "body.exercise" = {{ dictionary = "slugs", probability = 0.7 }}
        [[operations]]
        include-path-regex = "submissions/"
        parameters = {{ "path.id" = {{ dictionary = "ids", probability = 0.7 }} }}
        [[operations]]
        include-operation-id = ["revoke_token", "revoke_own_token"]
        parameters = {{ "path.id" = 2 }}  # Never its own token.
        """
    )
    examples = os.environ.get("WARPGRADE_FUZZ_EXAMPLES", "10")
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis as main; main()", "run"),
        f"{deployment.url}/api/v1/openapi.json",
        *("--header", f"Authorization: Bearer {token}", "--checks", CHECKS),
        *("--phases", "coverage,fuzzing", "--max-examples", examples, "--seed", "1"),
        *("--suppress-health-check", "all", "--request-timeout", "120", "--no-color"),
    ]
    # Webhooks get made-up addresses. They are saved last and alone, so no event is sent to them.
    for choice, tested in (("exclude", r"\d\d"), ("include", "1")):
        chosen = [*command, f"--{choice}-operation-id", "create_webhook"]
        ran = subprocess.run(chosen, capture_output=True, text=True, cwd=deployment.folder)
        print(ran.stdout)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        assert re.search(rf"Tested: {tested}\b", ran.stdout)
    assert deployment.get("/api/v1/tokens", token)
    assert "Traceback" not in deployment.server.log.read_text()
    assert not Job.objects.filter(name="webhook").exists()
