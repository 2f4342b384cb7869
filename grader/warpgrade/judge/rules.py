"""Findings for answers that are right, but were not worked out by the kernels that are judged."""

import dataclasses
from collections.abc import Iterable

from warpgrade.exercise.spec import Spec
from warpgrade.findings import Finding
from warpgrade.protocol.ledger import Entry, Ledger

NO_KERNEL = Finding(
    "rule",
    "solve launched no kernel of yours. The answer must be worked out by one, on the device.",
)


def own_launches(spec: Spec, launches: Iterable[Entry]) -> list[Entry]:
    return [launch for launch in launches if spec.library_routines or not launch.library]


def way_to_host(ledgers: Iterable[Ledger]) -> Entry | None:
    """The first download, or launch that printed."""
    entries = (entry for ledger in ledgers for entry in ledger.entries)
    return next((entry for entry in entries if entry.kind == "download" or entry.printed), None)


def wrong_on_replay(
    recorded: Iterable[Ledger], complaint: str, cause: Finding | None = None
) -> Finding:
    story = (
        "The answer was right when solve ran, but wrong when the device repeated the same copies "
        f"and launches on new inputs that your Python never saw. {complaint}"
    )
    if cause:
        return dataclasses.replace(cause, message=f"{story}\n{cause.message}")
    if leak := way_to_host(recorded):
        advice = (
            "So the answer depends on data that went to the host. Keep every step on the device."
        )
        how = "printed" if leak.printed else "copied"
        return at(leak, f"{story}\n{advice}", f"data is {how} to the host here")
    advice = "Each call must work its answer out from its inputs, with nothing kept or built in."
    return Finding("rule", f"{story}\n{advice}")


def library_routine(spec: Spec, ledger: Ledger) -> Finding | None:
    launch = next((each for each in ledger.launches if each.library == "routine"), None)
    if launch is None or spec.library_routines or not spec.takes_arrays:
        return None
    message = (
        "This exercise asks for kernels of your own, but here a library's kernel, "
        f"{launch.kernel}, does some of the work. Write that step yourself. CuPy and Numba may "
        "still allocate, fill and copy arrays for you, but not transpose them."
    )
    return at(launch, message, "a library routine is called here")


def unchecked_kernel(launch: Entry) -> Finding:
    message = (
        f"The kernel {launch.kernel} ran on the card at the timed size, but that build of it never "
        "ran on the virtual GPU, so it was never checked. Use the same kernels for every size, "
        "and pass sizes as arguments rather than compiling them in."
    )
    return at(launch, message, "launched here")


def at(entry: Entry, message: str, note: str) -> Finding:
    if entry.origin is None:
        return Finding("rule", message)
    return Finding("rule", message, file=entry.origin.file, line=entry.origin.line, note=note)
