"""Words for avoidable costs in a language such as Triton, which has programs and hides threads.

Bank conflicts and divergence have none, since the compiler lays out threads and shared memory.
"""

from warpgrade.advice.schema import CHOSEN_BY_DATA, Explainer, figure, stride_of
from warpgrade.languages.triton import TRITON
from warpgrade.protocol.ledger import Waste, WasteKind
from warpgrade.text import counted

_WARP = 32
_CACHE_LINE_BYTES = 128


def _uncoalesced(waste: Waste) -> tuple[str, str]:
    stride = stride_of(waste.request)
    is_apart = stride and waste.request and stride > waste.request.width
    cause = f"lie {stride:,} bytes apart" if is_apart else "are scattered"
    remedy = (
        "Let the block's offsets run along the tensor's last axis. If the load and the store "
        "cannot both do so, give each program a tile with two axes."
    )
    if is_apart and stride and stride < _CACHE_LINE_BYTES:
        remedy = (
            "Load consecutive elements, or keep each field in a tensor of its own. If they are "
            "consecutive, Triton could not join them, which needs sizes that are multiples of 16."
        )
    elif not is_apart:
        remedy += f" {CHOSEN_BY_DATA}"
    return (
        f"This {waste.detail} touches {figure(waste.actual)} sectors for each warp, where "
        f"{figure(waste.ideal)} would do: the elements that a warp takes together {cause}.",
        remedy,
    )


def _contended_atomics(waste: Waste) -> tuple[str, str]:
    return (
        f"{figure(waste.actual)} of these atomic updates fall on one address or its near "
        "neighbours, and must take turns.",
        "Add up within each program first, with tl.sum or tl.histogram, and give each program "
        "enough of the input that few updates reach memory.",
    )


def _float64(waste: Waste) -> tuple[str, str]:
    return (
        "This line widens float32 to float64, which most GPUs do 32 or 64 times more slowly.",
        TRITON.remedies.stay_in_float32,
    )


def _spills(waste: Waste) -> tuple[str, str]:
    return (
        f"The kernel's blocks do not fit in registers, so each thread spills "
        f"{waste.actual:,.0f} bytes to memory; this is its busiest line.",
        "Raise num_warps, or loop over smaller blocks.",
    )


def _too_few_threads(waste: Waste) -> tuple[str, str]:
    warps, room = counted(round(waste.actual / _WARP), "warp"), f"{waste.ideal / _WARP:,.0f}"
    if waste.detail == "grid":
        return (
            f"This launch has {warps} in all its programs, and the virtual GPU has room for "
            f"{room}, so half of it or more stands idle.",
            "Launch more programs, each with less of the work.",
        )
    if waste.detail == "block":
        return (
            f"These programs have {warps} each. An SM holds only so many, so it is never full.",
            "Raise num_warps to 4, with blocks that are as much larger.",
        )
    return (
        f"Only {warps} of this kernel fit on an SM that has room for {room}, too few to hide the "
        "wait for memory.",
        "Use smaller blocks, or lower num_stages.",
    )


EXPLAINERS: dict[WasteKind, Explainer] = {
    "uncoalesced": _uncoalesced,
    "contended-atomics": _contended_atomics,
    "float64": _float64,
    "spills": _spills,
    "too-few-threads": _too_few_threads,
}
