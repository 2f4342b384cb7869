"""Words for a time limit that has passed: what was running, and where the time went."""

import math

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.protocol.runner import TimeSpent
from warpgrade.text import counted, printable

MANY_COMMANDS = 1000
"""From this many launches and copies, their number is a likelier cause than any one of them."""
_NAMED_KERNELS = 3
_ENDLESS = "Look for a loop whose condition never becomes false."
_TOO_MANY = (
    "Each launch and copy has a fixed cost, so do more in each. If you did not mean to make so "
    "many, check the condition of the loop that makes them."
)
_SLOW_KERNELS = (
    "The kernels do more work than fits in that time: look for work that is done more than once, "
    "or a loop that launches them too often."
)


def overtime(
    seconds: float, what: str, place: Place | None = None, spent: TimeSpent | None = None
) -> Finding:
    shares = _shares(spent) if spent else {}
    remedy = _ENDLESS
    if spent and spent.launches + spent.copies >= MANY_COMMANDS:
        what, remedy = "Your program", _TOO_MANY
    elif spent and spent.launches > 1 and sum(spent.kernels.values()) > spent.host:
        remedy = f"{_SLOW_KERNELS} {_ENDLESS.replace('Look', 'If one never ended, look')}"
    said = [f"{what} was still running after {seconds:g} seconds, so it was stopped."]
    if spent and (spent.launches or spent.copies):
        launches = _roughly(spent.launches, "launch", "launches")
        copies = _roughly(spent.copies, "copy", "copies")
        said += [f"It {'had made' if shares else 'makes'} {launches} and {copies}."]
    if shares:
        parts = ", ".join(f"{share}% to {task}" for task, share in shares.items())
        said += [f"Of the time, about {parts.replace(' to ', ' went to ', 1)}."]
    return finding_at(place, "hang", " ".join([*said, remedy]))


def _shares(spent: TimeSpent) -> dict[str, int]:
    """In steps of 10%, so that one program mostly gets one message."""
    ranked = sorted(spent.kernels.items(), key=lambda item: -item[1])
    seconds = {f"the kernel {printable(name)[:80]}": it for name, it in ranked[:_NAMED_KERNELS]}
    seconds["other kernels"] = sum(each for _, each in ranked[_NAMED_KERNELS:])
    seconds |= {"host code": spent.host, "compiling": spent.compiling, "copies": spent.copying}
    if not 0 < (total := sum(seconds.values())) < math.inf or min(seconds.values()) < 0:
        return {}
    shares = {task: 10 * round(10 * (each / total)) for task, each in seconds.items()}
    return {
        task: shares[task] for task in sorted(shares, key=lambda it: -shares[it]) if shares[task]
    }


def _roughly(count: int, one: str, many: str) -> str:
    rough = int(float(f"{count:.2g}"))
    return f"{'about ' * (rough != count)}{counted(rough, one, many)}"
