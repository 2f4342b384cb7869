"""A barrier or a fence that is named but not called, which only the source shows."""

import dataclasses
import re

from warpgrade.findings import Finding

_MAX_LINE = 500
_UNCALLED = re.compile(
    r"(?:^|[;:{})]|\belse\b)\s*((?:\w+(?:\.|::))*_{0,2}(?:sync|syncthreads|syncwarp|threadfence\w*))"
    r"\s*(?=;|$)"
)
_FUNCTION_START = re.compile(r"\s*def |.*\b__(?:global|device)__\b")
_REPAIR_START = re.compile(r"(?<=with no barrier in between\. )|(?<=with nothing to order them\. )")


def blame_uncalled(finding: Finding, source: str) -> Finding:
    """Replace a race's repair, if its function lacks parentheses after a barrier or a fence."""
    if not (finding.kind == "race" and finding.severity == "error" and finding.line):
        return finding
    if not (start := _REPAIR_START.search(finding.message)):
        return finding
    lines = [line[:_MAX_LINE] for line in source.split("\n")]
    other = (not finding.other_file and finding.other_line) or finding.line
    top, bottom = sorted((finding.line, other))
    if not 1 <= top <= len(lines):
        return finding
    starts = [number for number, line in enumerate(lines, 1) if _FUNCTION_START.match(line)]
    first = max((number for number in starts if number <= top), default=1)
    last = min((number - 1 for number in starts if number > bottom), default=len(lines))
    # Look between the two accesses first, then after them, as in a loop, and last before them.
    for number in (*range(top, last + 1), *range(first, top)):
        code = re.split("#|//", lines[number - 1], maxsplit=1)[0].rstrip()
        for name in _UNCALLED.findall(code):
            if _would_help(name, finding.message[start.end() :]):
                repair = (
                    f"{name[:80]} on line {number} is not called, so it does nothing. Add the "
                    f"parentheses: {name[:80]}()."
                )
                return dataclasses.replace(finding, message=finding.message[: start.end()] + repair)
    return finding


def _would_help(name: str, repair: str) -> bool:
    """Whether the repair that the device chose asks for this kind of call."""
    if "threadfence" in name:
        return "threadfence" in repair
    return "syncthreads()" in repair and not repair.startswith("Blocks run in any order")
