"""How much of an exercise is replayed, and the reasons given for a test that is not."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from warpgrade.exercise.spec import Spec

TIMED = "speed-size"

HOST_MAY_COMPUTE = "the exercise lets the host compute"
RETURNED_VALUE = "the reference does not copy its returned value from the device"
NO_OTHER_INPUTS = "no inputs of the same shapes with another answer could be drawn"
RAGGED_ON_HOST = "its shapes depend on the data, and the reference works on that data on the host"
FIXED_INPUTS = "every test has the same inputs each time"
FEW_HOST_BYTES = "its host arrays are too small to trace"


@dataclass(frozen=True)
class Scope:
    """A submission is held to no rule that the exercise's own reference breaks."""

    returned: bool = True
    """Whether the returned value must come from the device."""
    ragged: bool = True
    """Whether tests whose shapes depend on their data are replayed."""
    host_steers: bool = False
    """Whether the host may steer although the arrays are its own, so that it sees all the data."""
    launches: dict[str, int] | None = None
    """The reference's launches in each test, and in `TIMED`. They bound what a host may read."""


OUTPUTS_ONLY = Scope(returned=False, ragged=False, launches={})
"""For a student pack that does not say what its reference keeps to."""


def scopes_to_try(spec: Spec) -> Iterator[Scope]:
    """From the strictest on."""
    yield (scope := Scope())
    if not spec.is_replayed:
        return
    if spec.host_arrays:
        yield replace(scope, host_steers=True)
    if spec.returns:
        yield (scope := replace(scope, returned=False))
    yield replace(scope, ragged=False)
