"""What an export tells the instructor: the steps, and which of the platform's limits to raise."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from warpgrade.exercise.location import bundled_course_folder
from warpgrade.export.bundle.cost import Cost
from warpgrade.export.bundle.files import rendered
from warpgrade.export.contract import Allowance, Parts, Platform


def after_export(platform: Platform, parts: Parts, out: Path, cost: Cost | None) -> str:
    points = f"{parts.exercise.spec.max_score:g}"
    steps = rendered(
        f"{platform.name}/steps.txt", parts=parts, out=shlex.quote(str(out)), points=points
    )
    return "\n".join([steps, *_limits(platform, parts, cost), *_secrets(platform, parts)])


def _limits(platform: Platform, parts: Parts, cost: Cost | None) -> Iterator[str]:
    if cost:
        yield (
            f"Grading the reference here took {cost.processor_seconds:.1f} s of processor time "
            f"and {cost.memory_mib:,} MiB."
        )
    if allowance := platform.allowance:
        changes = [*_time(platform, allowance, parts, cost), *_memory(allowance, cost)]
        yield from changes or [f"{platform.title}'s default limits are enough."]


def _time(
    platform: Platform, allowance: Allowance, parts: Parts, cost: Cost | None
) -> Iterator[str]:
    if parts.seconds <= allowance.seconds:
        return
    if cost is None:
        reason = "to wait for the service"
    elif cost.usual_seconds(allowance) > allowance.seconds:
        reason = "or even a right answer may run out of time"
    else:
        reason = "so that a submission that never ends is told where it hangs"
    if platform.longest_seconds:
        yield f"The bundle raises the time limit from {allowance.seconds} s to {parts.seconds} s."
    else:
        yield f"Raise the time limit from {allowance.seconds} s to {parts.seconds} s, {reason}."


def _memory(allowance: Allowance, cost: Cost | None) -> Iterator[str]:
    if cost and allowance.memory_mib and cost.container_mib > allowance.memory_mib:
        yield (
            f"Raise the memory from {allowance.memory_mib:,} MB to at least "
            f"{cost.container_mib:,} MB, or right answers may get no score."
        )


def _secrets(platform: Platform, parts: Parts) -> Iterator[str]:
    if parts.forwards:
        if not platform.is_public:
            yield "The bundle holds the service's token. Keep it from students."
    elif platform.is_public:
        yield "Anyone can download this bundle, so it holds and runs only the sample tests."
    elif parts.exercise.folder.parent == bundled_course_folder():
        yield "The bundled course is public: every install holds its hidden tests and solutions."
    else:
        yield "The bundle holds the hidden tests and the reference. Keep it from students."
