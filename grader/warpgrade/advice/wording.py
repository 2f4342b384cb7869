"""What is said of each avoidable cost: the evidence, its price, and what to try."""

import itertools
from collections import Counter
from collections.abc import Callable

from warpgrade.protocol.ledger import Request, Waste, WasteKind

_BANKS_BYTES = 128


def explain(waste: Waste, price: str) -> str:
    evidence, remedy = _WORDS[waste.kind](waste)
    return f"{evidence} {price} {remedy}"


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else f"{value:.1f}".removesuffix(".0")


def _stride(request: Request | None) -> int | None:
    """The bytes between neighbouring threads, if most of them agree."""
    active = [offset for offset in request.offsets if offset is not None] if request else []
    gaps = Counter(abs(after - before) for before, after in itertools.pairwise(active))
    return next((gap for gap, count in gaps.items() if gap and 2 * count > gaps.total()), None)


def _uncoalesced(waste: Waste) -> tuple[str, str]:
    stride, verb = _stride(waste.request), "read" if waste.detail == "load" else "write"
    apart = stride and waste.request and stride > waste.request.width
    cause = (
        f"neighbouring threads {verb} {stride:,} bytes apart"
        if apart
        else f"the threads of a warp {verb} scattered places"
    )
    remedy = (
        "Keep each field in an array of its own, or let a thread's elements lie a whole grid apart."
        if apart and stride and stride < _BANKS_BYTES
        else "Let threadIdx.x run along the array's last axis; if the load and the store cannot "
        "both do so, pass the data through a tile in shared memory."
    )
    return (
        f"This {waste.detail} touches {_figure(waste.actual)} sectors for each warp, where "
        f"{_figure(waste.ideal)} would do: {cause}.",
        remedy,
    )


def _bank_conflicts(waste: Waste) -> tuple[str, str]:
    stride = _stride(waste.request)
    cause = f"neighbouring threads are {stride:,} bytes apart, so they" if stride else "its threads"
    remedy = (
        "Make each row of the shared array one element longer, so that a column spreads over all "
        "the banks."
        if stride and stride % (_BANKS_BYTES // 4) == 0
        else "Let neighbouring threads use neighbouring elements, or pad each row by one."
    )
    return (
        f"This shared {waste.detail} takes {_figure(waste.actual)} passes for each warp, where "
        f"{_figure(waste.ideal)} would do: {cause} want different words of the same bank.",
        remedy,
    )


def _divergence(waste: Waste) -> tuple[str, str]:
    return (
        f"The threads of a warp go different ways here, and until they meet again only "
        f"{_figure(waste.actual)} of its {_figure(waste.ideal)} lanes work, on average.",
        "Give threads that are next to each other the same path and a like amount of work, so "
        "that whole warps are busy or idle.",
    )


def _contended_atomics(waste: Waste) -> tuple[str, str]:
    if waste.detail == "shared":
        return (
            f"{_figure(waste.actual)} threads of a warp update the same shared address here, on "
            "average, and must take turns.",
            "Add up within each thread first, then across the warp with shuffles or in a tree.",
        )
    return (
        f"{_figure(waste.actual)} of these atomic updates fall on one address or its near "
        "neighbours, and must take turns.",
        "Add up within each thread and then within each block, in shared memory, and give each "
        "block enough of the input that few updates reach global memory.",
    )


def _float64(waste: Waste) -> tuple[str, str]:
    return (
        f"This line widens float32 to float64, and each thread runs {_figure(waste.actual)} "
        "float64 instructions, which most cards do 32 or 64 times more slowly.",
        "A literal such as 0.5, or a sum that starts from 0.0, is a float64: write float32(0.5) "
        "in Numba, where an integer operand needs float32() too, or 0.5f in C++.",
    )


def _spills(waste: Waste) -> tuple[str, str]:
    if waste.detail == "array":
        return (
            f"This array lies in local memory, {waste.actual:,.0f} bytes for each thread, which "
            "is as slow as global memory.",
            "Registers cannot be indexed at run time: index it only in loops of a fixed length "
            "that unroll, or use plain variables.",
        )
    return (
        f"The kernel needs more than its {waste.ideal:,.0f} registers, so values spill to "
        f"{waste.actual:,.0f} bytes of local memory for each thread; this is its busiest line.",
        "Keep fewer values alive at once, with a smaller tile for each thread or less unrolling, "
        "or lift a limit on registers.",
    )


def _too_few_threads(waste: Waste) -> tuple[str, str]:
    threads = f"{waste.actual:,.0f} thread{'' if waste.actual == 1 else 's'}"
    if waste.detail == "grid":
        return (
            f"This launch has {threads}, and the virtual GPU has room for {waste.ideal:,.0f}, so "
            "most of it stands idle.",
            "Launch more blocks, each with less of the work.",
        )
    if waste.detail == "block":
        return (
            f"These blocks have {threads} each. An SM holds only so many blocks, and runs threads "
            "in warps of 32, so it is never full.",
            f"Use blocks of about {waste.ideal:,.0f} threads.",
        )
    return (
        f"Only {threads} of this kernel fit on an SM that has room for {waste.ideal:,.0f}, too "
        "few to hide the wait for memory.",
        "Use less shared memory for each block, or fewer registers for each thread.",
    )


_WORDS: dict[WasteKind, Callable[[Waste], tuple[str, str]]] = {
    "uncoalesced": _uncoalesced,
    "bank-conflicts": _bank_conflicts,
    "divergence": _divergence,
    "contended-atomics": _contended_atomics,
    "float64": _float64,
    "spills": _spills,
    "too-few-threads": _too_few_threads,
}
