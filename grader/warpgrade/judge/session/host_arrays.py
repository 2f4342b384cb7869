"""Replays a call whose arrays are on the host, which may move data but not compute on it."""

from collections.abc import Sequence

import numpy as np

from warpgrade.device.replay.runs import LEAST_RUN_BYTES
from warpgrade.exercise.spec import Spec
from warpgrade.findings import Finding, finding_at
from warpgrade.judge.harness.answer import Answer
from warpgrade.judge.harness.arguments import Arguments
from warpgrade.protocol.control import TraceHost, Untraced
from warpgrade.protocol.runner import HostArray, Outcome

LEAST_TRACED_BYTES = 4096
"""With fewer input bytes, a copy cannot be told from values that are equal by chance."""

_RULE = (
    "Do all the arithmetic in kernels. The host may only copy unbroken slices of arrays, of "
    f"{LEAST_RUN_BYTES} bytes or more, to the device and from it."
)


def is_traceable(spec: Spec, arguments: Arguments) -> bool:
    return not spec.host_arrays or sum(map(len, arguments.contents.values())) >= LEAST_TRACED_BYTES


def inputs(spec: Spec, arguments: Arguments) -> tuple[bytes, ...]:
    return tuple(data for name, data in arguments.contents.items() if name in spec.host_arrays)


def trace(spec: Spec, arguments: Arguments, answer: Answer) -> TraceHost:
    outputs = tuple(answer[name].tobytes() for name in _outputs(spec))
    unit = min(np.dtype(layout.dtype).itemsize for layout in arguments.layouts.values())
    return TraceHost(inputs(spec, arguments), outputs, unit)


def outcome(spec: Spec, arguments: Arguments, outputs: Sequence[bytes]) -> Outcome:
    """What the runner would have said, had it made the replayed call."""
    contents = arguments.contents | dict(zip(_outputs(spec), outputs, strict=True))
    layouts = ((name, arguments.layouts[name]) for name in spec.host_arrays)
    arrays = (HostArray(contents[name], layout.dtype, layout.shape) for name, layout in layouts)
    return Outcome(host_arrays=tuple(arrays))


def work_on_host(spec: Spec, untraced: Untraced, *, is_returned: bool) -> Finding:
    """The finding to report if the replay gives a wrong answer.

    `is_returned` says that the returned value is no copy of a download.
    """
    if is_returned:
        return Finding("rule", f"The returned value was made on the host. {_RULE}")
    for name, size in zip(_outputs(spec), untraced.output_bytes, strict=True):
        if size > untraced.upload_bytes:
            cause = f"{size:,} bytes of {name} were made on the host, not copied from the device."
            return Finding("rule", f"{cause} {_RULE}")
    if untraced.upload_bytes:
        cause = (
            f"This line sends the device {untraced.upload_bytes:,} bytes that were worked out on "
            "the host: they are no slice of an input, or of anything that came from the device."
        )
        return finding_at(untraced.upload, "rule", f"{cause} {_RULE}")
    cause = "So the host looked at the data to choose what to copy or to launch."
    return Finding("rule", f"{cause} {_RULE}")


def _outputs(spec: Spec) -> list[str]:
    return [name for name in spec.outputs if name in spec.host_arrays]
