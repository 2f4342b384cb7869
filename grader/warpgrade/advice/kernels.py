"""Picks the avoidable costs of kernels that are worth a student's time."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence

from warpgrade.advice.remark import NOTABLE_SHARE, Remark, percent, remark
from warpgrade.advice.wording import explain
from warpgrade.protocol.ledger import Entry, Profile, Waste

_LINES_OF_A_KIND = 3
_SLIGHT_SHARE = 0.03
"""Of the time of all kernels: it spares a small last kernel remarks that would change nothing."""
_LARGE_AT_SCALE = 0.25


def remarks(entries: Sequence[Entry]) -> Iterator[Remark]:
    kernels: dict[str, list[Profile]] = defaultdict(list)
    for entry in entries:
        if entry.profile:
            kernels[entry.kernel].append(entry.profile)
    times = {name: sum(p.modelled_seconds for p in each) for name, each in kernels.items()}
    for name, profiles in kernels.items():
        own, whole = times[name], sum(times.values())
        for wastes in _by_kind(profiles):
            saved = sum(waste.seconds for waste in wastes)
            notable = saved >= max(NOTABLE_SHARE * own, _SLIGHT_SHARE * whole)
            latent = sum(waste.share_at_scale for waste in wastes) >= _LARGE_AT_SCALE
            # Float64 by accident costs little on a few cards, and a great deal on all the others.
            if notable or wastes[0].kind == "float64" or (latent and own >= NOTABLE_SHARE * whole):
                for waste in _foremost(wastes):
                    message = explain(waste, _saving(waste, own, len(kernels) == 1))
                    yield remark(waste.kind, waste.place, message, waste.seconds, name)


def _by_kind(profiles: list[Profile]) -> list[list[Waste]]:
    """Each is summed over the launches, and keeps the evidence of the one where it cost most."""
    alike: dict[object, list[Waste]] = defaultdict(list)
    for waste in (waste for profile in profiles for waste in profile.wastes):
        alike[waste.kind, waste.place, waste.detail].append(waste)
    kinds: dict[str, list[Waste]] = defaultdict(list)
    for repeats in alike.values():
        worst = max(repeats, key=lambda waste: waste.seconds)
        summed = dataclasses.replace(worst, seconds=sum(waste.seconds for waste in repeats))
        kinds[worst.kind].append(summed)
    return list(kinds.values())


def _foremost(wastes: list[Waste]) -> list[Waste]:
    ranked = sorted(wastes, key=lambda waste: waste.seconds, reverse=True)[:_LINES_OF_A_KIND]
    return [waste for waste in ranked if waste.seconds >= ranked[0].seconds / 4]


def _saving(waste: Waste, kernel_seconds: float, alone: bool) -> str:
    share = waste.seconds / kernel_seconds
    whose = "the kernel's" if alone else "this kernel's"
    if share < NOTABLE_SHARE <= waste.share_at_scale:
        return (
            "It costs little in so small a launch, but on a full card it would be "
            f"{percent(waste.share_at_scale)} of {whose} modelled time."
        )
    if share < 0.01:
        return f"Here it is under 1% of {whose} modelled time."
    return f"It is {percent(share)} of {whose} modelled time."
