"""Explains why a compiled program has crashed or aborted, at the line where it did."""

import re
import signal
import struct

from warpgrade.findings import Finding, Place, finding_at
from warpgrade.runner.frontends.cuda.pointers import (
    RELEASES,
    Allocation,
    Pointers,
    after_free,
    misuse,
    outside,
)
from warpgrade.runner.frontends.cuda.process import Message, Process
from warpgrade.text import shorten

_SI_KERNEL = 0x80
"""The code of a fault at an address that no host can have. The address itself is not given."""
_NULL_BYTES = 2**16
_STACK_REACH_BYTES = 2**16
_MAX_TEXT_CHARACTERS = 300
_OTHER_SIGNALS = {
    signal.SIGFPE: "divided an integer by zero",
    signal.SIGABRT: "was aborted, as the C library does when it finds its heap damaged",
}


def explain_signal(
    message: Message, place: Place | None, line: str, process: Process, pointers: Pointers
) -> Finding:
    """`line` is the text of the student's line."""
    number, cause, address, stack, saved, count = message.words
    if number not in (signal.SIGSEGV, signal.SIGBUS):
        what = _OTHER_SIGNALS.get(signal.Signals(number), f"crashed with {signal_name(number)}")
        return finding_at(place, "exception", f"The host code {what}.")
    registers = struct.unpack(f"{count}Q", process.read(saved, 8 * count))
    suspects = filter(pointers.is_on_device, registers if cause == _SI_KERNEL else [address])
    if held := [pointers.from_cuda(it) or Allocation("device", it, 0) for it in suspects]:
        named = (it for it in held if it.name and re.search(rf"\b{re.escape(it.name)}(?!\w)", line))
        return device_pointer_on_host(place, "The host", next(named, held[0]))
    if allocation := pointers.find(address):
        if allocation.is_freed:
            return after_free(place, "The host uses", allocation)
        return outside(place, "The host goes", allocation)
    if abs(address - stack) < _STACK_REACH_BYTES:
        what = (
            "ran out of stack. Put a large array on the heap, with new, malloc or std::vector, and "
            "check that any recursion stops"
        )
    elif address < _NULL_BYTES and cause != _SI_KERNEL:
        what = "used a null pointer. Check that it was allocated, and that the allocation worked"
    else:
        what = "used an address that is not its own. Check its pointers and indices"
    return finding_at(place, "exception", f"The host code crashed: it {what}.")


def device_pointer_on_host(place: Place | None, user: str, allocation: Allocation) -> Finding:
    name = allocation.name or "a pointer"
    message = (
        f"{user} uses {name}, which points to device memory. Only kernels can read or write that: "
        "copy the data with cudaMemcpy, to or from a host array, or allocate it with "
        "cudaMallocManaged."
    )
    return misuse(place, message, allocation.place, "allocated on the device here")


def explain_bad_free(place: Place | None, allocation: Allocation | None, call: str) -> Finding:
    """For `call`, which frees memory, when it is given what is not its to free."""
    if allocation is None:
        return misuse(place, f"{call} is given a pointer that it did not allocate.")
    title, right = allocation.title, RELEASES[allocation.where]
    if allocation.is_freed:
        return misuse(place, f"This frees {title} twice.", allocation.freed_at, "first freed here")
    if right == call:
        message = f"{call} is given a pointer into the middle of {title}. Keep its start to free."
    else:
        message = f"{call} cannot free {title}, which is {allocation.where} memory. Use {right}."
    return misuse(place, message, allocation.place, "allocated here")


def explain_abort(message: Message, place: Place | None, process: Process) -> Finding:
    text, kind = (shorten(process.get_text(it), _MAX_TEXT_CHARACTERS) for it in message.words)
    if message.name == "no main":
        advice = "If the file defines solve for an exercise, use `warpgrade grade`."
        return finding_at(None, "compile-error", f"There is no main function to run. {advice}")
    causes = {
        "assertion": f"The host code failed assert({text}).",
        "exception": f"The host code threw {kind.replace('::__1', '')}, and nothing caught it"
        + (f": {text}" if text else "."),
    }
    return finding_at(place, "exception", causes.get(message.name, "The host code called abort()."))


def signal_name(number: int) -> str:
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"
