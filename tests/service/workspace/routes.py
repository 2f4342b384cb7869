import json

from tests.service.harness.routes import Route
from warpgrade.service.core.accepting import accept
from warpgrade.service.workspace.models import Run


def _run(world):
    result = json.loads(world.submission.verdict.result) | {"seed": 0, "printed": "adas_own_idea"}
    done = {"status": "done", "result": json.dumps(result), "report": "adas_own_idea"}
    fields = {"assignment": world.assignment, "student": world.ada, "content": b"adas_own_idea"}
    return [Run.objects.create(**fields, **done, fault="a fault that quotes a test").pk]


def _submission(world):
    return [world.submission.pk]


def _second_attempt(world):
    code = b"def solve(a, b, out): adas_own_idea"
    return [accept(world.assignment, world.ada, "mine.py", code, key="second").submission.pk]


ROUTES = {
    "comparison": Route("owner", _second_attempt),
    "run-status": Route("owner", _run),
    "run-report": Route("owner", _run),
    "api:start_run": Route("student"),
    "api:get_run": Route("owner", _run),
    "api:get_run_report": Route("owner", _run),
    "api:get_profile": Route("owner", _submission),
    "api:compare_submissions": Route("owner", _second_attempt),
}
