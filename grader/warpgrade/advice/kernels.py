"""Advice on kernels: picks the avoidable costs that are worth fixing, and puts them into words."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpgrade.advice import programs
from warpgrade.advice.schema import (
    CHOSEN_BY_DATA,
    NOTABLE_SHARE,
    Advice,
    Explainer,
    advice_at,
    capped_percent,
    figure,
    stride_of,
)
from warpgrade.languages import has_programs, remedies_at
from warpgrade.protocol.ledger import Entry, Profile, Waste, WasteKind
from warpgrade.text import counted

_MAX_LINES_PER_KIND = 3
_MIN_SHARE_OF_ALL_KERNELS = 0.03
"""A saving must also be this share of all kernels' time, so that a tiny kernel gets no advice."""
_MIN_SHARE_AT_SCALE = 0.25
"""A cost that is small here is still reported if it would be this share on a full card."""

_AT_ONE_ACCESS = ("uncoalesced", "bank-conflicts", "contended-atomics")
_ALL_BANKS_BYTES = 128


def kernel_advice(entries: Sequence[Entry]) -> Iterator[Advice]:
    kernels: dict[str, list[Profile]] = defaultdict(list)
    for entry in entries:
        if entry.profile:
            kernels[entry.kernel].append(entry.profile)
    times = {name: sum(p.modelled_seconds for p in each) for name, each in kernels.items()}
    in_programs = {entry.kernel for entry in entries if has_programs(entry.language)}
    for name, profiles in kernels.items():
        own, whole = times[name], sum(times.values())
        explainers = programs.EXPLAINERS if name in in_programs else _EXPLAINERS
        for wastes in (each for each in _by_kind(profiles) if each[0].kind in explainers):
            saved = sum(waste.seconds for waste in wastes)
            notable = saved >= max(NOTABLE_SHARE * own, _MIN_SHARE_OF_ALL_KERNELS * whole)
            costly_at_scale = sum(waste.share_at_scale for waste in wastes) >= _MIN_SHARE_AT_SCALE
            # Float64 by accident costs little on a few cards, and a great deal on all the others.
            is_float64 = wastes[0].kind == "float64"
            if notable or is_float64 or (costly_at_scale and own >= NOTABLE_SHARE * whole):
                for waste in _costliest(wastes):
                    evidence, remedy = explainers[waste.kind](waste)
                    saving = _describe_saving(waste, own, whole)
                    message = f"{evidence} {saving} {remedy}"
                    yield advice_at(waste.kind, waste.place, message, waste.seconds, name)


def _by_kind(profiles: list[Profile]) -> list[list[Waste]]:
    """Group wastes by kind. Repeats at one line are summed, and keep the worst one's evidence."""
    groups: dict[object, list[Waste]] = defaultdict(list)
    for waste in (waste for profile in profiles for waste in profile.wastes):
        groups[waste.kind, waste.place, waste.detail].append(waste)
    kinds: dict[str, list[Waste]] = defaultdict(list)
    for repeats in groups.values():
        worst = max(repeats, key=lambda waste: waste.seconds)
        summed = dataclasses.replace(worst, seconds=sum(waste.seconds for waste in repeats))
        kinds[worst.kind].append(summed)
    return list(kinds.values())


def _costliest(wastes: list[Waste]) -> list[Waste]:
    ranked = sorted(wastes, key=lambda waste: waste.seconds, reverse=True)[:_MAX_LINES_PER_KIND]
    return [waste for waste in ranked if waste.seconds >= ranked[0].seconds / 4]


def _describe_saving(waste: Waste, kernel_seconds: float, all_seconds: float) -> str:
    """A saving is a share of all kernels' time, as is each line's figure in a report."""
    whose = "the kernel's" if kernel_seconds == all_seconds else "all kernels'"
    if waste.seconds / kernel_seconds < NOTABLE_SHARE <= waste.share_at_scale:
        return (
            "It costs little in so small a launch, but on a full card a fix would save "
            f"{capped_percent(waste.share_at_scale)} of this kernel's modelled time."
        )
    share = waste.seconds / all_seconds
    if share < 0.01:
        return f"Here a fix would save under 1% of {whose} modelled time."
    # Such a saving can be more than the share of the line that it is shown at.
    where = "" if waste.kind in _AT_ONE_ACCESS else ", over all the lines that this slows"
    return f"A fix would save {capped_percent(share)} of {whose} modelled time{where}."


# Wording, for languages that show their threads.


def _uncoalesced(waste: Waste) -> tuple[str, str]:
    stride, verb = stride_of(waste.request), "read" if waste.detail == "load" else "write"
    apart = stride and waste.request and stride > waste.request.width
    cause = (
        f"neighbouring threads {verb} {stride:,} bytes apart"
        if apart
        else f"the threads of a warp {verb} scattered places"
    )
    remedy = (
        "Keep each field in an array of its own, or let a thread's elements lie a whole grid apart."
        if apart and stride and stride < _ALL_BANKS_BYTES
        else "Let threadIdx.x run along the array's last axis; if the load and the store cannot "
        "both do so, pass the data through a tile in shared memory."
    )
    if not apart:
        remedy += f" {CHOSEN_BY_DATA}"
    return (
        f"This {waste.detail} touches {figure(waste.actual)} sectors for each warp, where "
        f"{figure(waste.ideal)} would do: {cause}.",
        remedy,
    )


def _bank_conflicts(waste: Waste) -> tuple[str, str]:
    if waste.detail == "ldmatrix":
        return _matrix_bank_conflicts(waste)
    stride = stride_of(waste.request)
    cause = f"neighbouring threads are {stride:,} bytes apart, so they" if stride else "its threads"
    remedy = (
        "Make each row of the shared array one element longer, so that a column spreads over all "
        "the banks."
        if stride and stride % (_ALL_BANKS_BYTES // 4) == 0
        else "Let neighbouring threads use neighbouring elements, or pad each row by one."
    )
    return (
        f"This shared {waste.detail} takes {figure(waste.actual)} passes for each warp, where "
        f"{figure(waste.ideal)} would do: {cause} want different words of the same bank.",
        remedy,
    )


def _matrix_bank_conflicts(waste: Waste) -> tuple[str, str]:
    """Rows must stay aligned to 16 bytes, so the usual padding by one element would fault."""
    stride = stride_of(waste.request)
    cause = f"are {stride:,} bytes apart, so they share" if stride else "share"
    return (
        f"This ldmatrix takes {figure(waste.actual)} passes for each warp, where "
        f"{figure(waste.ideal)} would do: the 8 rows of a matrix {cause} banks.",
        "Pad the shared array so that its rows are an odd multiple of 16 bytes apart, or swizzle "
        "it: XOR the number of each 16-byte piece with its row's.",
    )


def _divergence(waste: Waste) -> tuple[str, str]:
    return (
        f"The threads of a warp go different ways here, and until they meet again only "
        f"{figure(waste.actual)} of its {figure(waste.ideal)} lanes work, on average.",
        "Give threads that are next to each other the same path and a like amount of work, so "
        "that whole warps are busy or idle.",
    )


def _contended_atomics(waste: Waste) -> tuple[str, str]:
    if waste.detail == "shared":
        return (
            f"{figure(waste.actual)} threads of a warp update the same shared address here, on "
            "average, and must take turns.",
            "Add up within each thread first, then across the warp with shuffles or in a tree.",
        )
    return (
        f"{figure(waste.actual)} of these atomic updates fall on one address or its near "
        "neighbours, and must take turns.",
        "Add up within each thread and then within each block, in shared memory, and give each "
        "block enough of the input that few updates reach global memory.",
    )


def _float64(waste: Waste) -> tuple[str, str]:
    return (
        f"This line widens float32 to float64, and each thread runs {figure(waste.actual)} "
        "float64 instructions, which most cards do 32 or 64 times more slowly.",
        remedies_at(waste.place).stay_in_float32,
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
    threads = counted(round(waste.actual), "thread")
    if waste.detail == "grid":
        return (
            f"This launch has {threads}, and the virtual GPU has room for {waste.ideal:,.0f}, so "
            "half of it or more stands idle.",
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


_EXPLAINERS: dict[WasteKind, Explainer] = {
    "uncoalesced": _uncoalesced,
    "bank-conflicts": _bank_conflicts,
    "divergence": _divergence,
    "contended-atomics": _contended_atomics,
    "float64": _float64,
    "spills": _spills,
    "too-few-threads": _too_few_threads,
}
