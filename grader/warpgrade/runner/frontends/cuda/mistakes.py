"""The host's mistakes that can be seen in the arguments of a copy or a fill."""

import dataclasses
import re
from collections.abc import Sequence

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.runner.driver.copies import FROM_DEVICE, INFER_DIRECTION, TO_DEVICE
from warpgrade.runner.frontends.cuda.crashes import device_pointer_on_host
from warpgrade.runner.frontends.cuda.pointers import (
    Pointers,
    after_free,
    misuse,
    outside,
    pointer_name,
)
from warpgrade.runner.frontends.cuda.process import BadAddress

_DIRECTIONS = ("HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice")
_ITEM_BYTES = (2, 4, 8, 12, 16)


def wrong_direction(
    place: Place | None,
    pointers: Pointers,
    ends: tuple[int, int],
    names: tuple[str, ...],
    kind: int,
) -> Finding | None:
    """`ends` are the target and the source, and `names` what the call writes for them."""
    actual, wrong = 0, []
    for address, name, side, role in zip(
        ends, names, (TO_DEVICE, FROM_DEVICE), ("target", "source"), strict=True
    ):
        allocation = pointers.from_cuda(address)
        subject = f"its {role}, {name}," if pointer_name(name) else f"its {role}"
        if allocation and allocation.is_freed:
            return after_free(place, "This copy uses", allocation)
        if not address:
            return misuse(place, f"This copy cannot work: {subject} is null. Allocate it first.")
        on_device = pointers.is_on_device(address)
        if (
            kind & side
            and not allocation
            and name.startswith("&")
            and pointers.holds_pointer(address)
        ):
            message = f"This copy is given {name}, the address of the pointer. Leave out the &."
            return misuse(place, message)
        serves_either = allocation and allocation.where != "device"
        actual |= kind & side if serves_either else side * on_device
        if not serves_either and on_device != bool(kind & side):
            wrong.append(f"{subject} is {'device' if on_device else 'host'} memory")
    if not wrong or kind not in range(INFER_DIRECTION):
        return None
    repair = f"Use cudaMemcpy{_DIRECTIONS[actual]}"
    if not actual:
        repair = "Check which pointer is which: a device array comes from cudaMalloc"
    message = (
        f"This copy says cudaMemcpy{_DIRECTIONS[kind]}, but {' and '.join(wrong)}. {repair}. The "
        "target comes first, then the source."
    )
    # CUDA leaves this one undefined, but cards make the copy, and published programs rely on that.
    works = actual == TO_DEVICE | FROM_DEVICE and len(wrong) == 1
    return dataclasses.replace(misuse(place, message), severity="advice" if works else "error")


def overrun(place: Place | None, size: int, names: Sequence[str], rooms: Sequence[int]) -> Finding:
    """`rooms` has the bytes from the target and from the source to the end of their variables."""
    room, name = min(each for each in zip(rooms, names, strict=True) if each[0] >= 0)
    message = (
        f"This copy takes {size:,} bytes, but {pointer_name(name) or 'the host array'} has room "
        f"for only {room:,}. Check its size, which is in bytes."
    )
    return misuse(place, message)


def count_for_bytes(
    place: Place | None, pointers: Pointers, address: int, size: int, written: str, source: str
) -> Finding | None:
    """Whether the size `written` in a call is the array's number of elements, not of bytes.

    A part of an array may be meant, so the `source` must also use those very words as a count.
    """
    array = pointers.from_cuda(address)
    if not array or array.start != address or "sizeof" in written or not size:
        return None
    item_bytes, rest = divmod(array.size, size)
    if rest or item_bytes not in _ITEM_BYTES or not _is_count(written, source):
        return None
    message = (
        f"This call is given {written}, the number of elements of {array.title}, where it takes "
        f"bytes. So it covers only {size:,} of the {array.size:,} bytes, and the rest is never "
        f"written. Multiply {written} by the sizeof of one element."
    )
    return finding_at(place, "uninitialized", message)


def _is_count(written: str, source: str) -> bool:
    words = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", written)))
    count = rf"(?<![\w.])\(?{words}\)?(?![\w.])"
    sizeof = r"sizeof\s*\([^()]*\)"
    times_sizeof = rf"{count}\s*\*\s*{sizeof}|{sizeof}\s*\*\s*{count}"
    declares = rf"\b(?:float|double|int|long|short|unsigned)\s+\w+\s*\[{count}\]"
    return written.endswith(".size()") or bool(re.search(f"{times_sizeof}|{declares}", source))


def bad_host_pointer(
    place: Place | None, call: str, error: BadAddress, pointers: Pointers
) -> Finding:
    """For a call that could not read or write the host memory that it was given."""
    action = f"{call} {'writes' if error.is_write else 'reads'}"
    allocation = pointers.find(error.address)
    if allocation and allocation.is_freed:
        return after_free(place, action, allocation)
    if allocation and allocation.where == "device":
        return device_pointer_on_host(place, f"On the host, {call}", allocation)
    if allocation:
        return outside(place, action, allocation)
    hint = "Pass the address of the pointer, with &." if "alloc" in call.lower() else ""
    message = f"{action} host memory at {error.address:#x}, which is not the program's own."
    return misuse(place, f"{message} {hint or 'Check its pointers, and its size in bytes.'}")
