"""Turns a card's errors into findings for the student whose launch caused them."""

from collections.abc import Sequence

from warpgrade.findings import Finding
from warpgrade.protocol.commands import DeviceError, Launch

_VIRTUAL = "A card does not say which thread or line: `warpgrade run` on a small input does."

NO_CARD_ADVICE = " With no card, use --device virtual."

STICKY = {
    "CUDA_ERROR_ILLEGAL_ADDRESS": ("out-of-bounds", "read or wrote outside all of its arrays"),
    "CUDA_ERROR_INVALID_ADDRESS_SPACE": ("out-of-bounds", "used an address in the wrong memory"),
    "CUDA_ERROR_MISALIGNED_ADDRESS": ("misaligned", "used an address not aligned to its access"),
    "CUDA_ERROR_ASSERT": ("exception", "failed an assertion"),
    "CUDA_ERROR_HARDWARE_STACK_ERROR": ("exception", "overran or corrupted its call stack"),
    "CUDA_ERROR_ILLEGAL_INSTRUCTION": ("exception", "ran an illegal instruction"),
    "CUDA_ERROR_INVALID_PC": ("exception", "jumped outside its code"),
    "CUDA_ERROR_LAUNCH_FAILED": ("exception", "trapped, or overran its shared or local memory"),
    "CUDA_ERROR_LAUNCH_TIMEOUT": ("hang", "ran for longer than the card's watchdog allows"),
}
"""After one of these errors, every later call on the context fails in the same way."""

REFUSED = {
    "CUDA_ERROR_INVALID_VALUE": "its grid, block or shared memory is outside the card's limits",
    "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES": "a block this large needs too many registers",
    "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE": "its blocks cannot all be resident at once",
    "CUDA_ERROR_OUT_OF_MEMORY": "there is no room for its threads' local arrays",
}

CARD_FAULTS = frozenset(
    {"CUDA_ERROR_ECC_UNCORRECTABLE", "CUDA_ERROR_NVLINK_UNCORRECTABLE", "CUDA_ERROR_DEINITIALIZED"}
)


def is_mostly_taken(available_bytes: int, total_bytes: int) -> bool:
    """Whether under half of the card is available. If so, running out is not a program's fault."""
    return 2 * available_bytes < total_bytes


def finding_for(error: DeviceError, in_flight: Sequence[Launch]) -> Finding | None:
    launch = in_flight[0]
    kernel = launch.title or launch.kernel
    if error.code in STICKY:
        kind, cause = STICKY[error.code]
        suspect = kernel if len(in_flight) == 1 else f"{kernel}, or a kernel launched after it,"
        message = f"On the card, {suspect} {cause}. {_VIRTUAL}"
    elif error.code in REFUSED and len(in_flight) == 1:
        kind = "invalid-launch"
        message = (
            f"The card refused to launch {kernel} with grid {launch.grid}, block {launch.block} "
            f"and {launch.shared_bytes:,} bytes of dynamic shared memory: {REFUSED[error.code]}."
        )
    else:
        return None
    file, line = (launch.origin.file, launch.origin.line) if launch.origin else (None, None)
    return Finding(kind, message, file=file, line=line, kernel=kernel)
