"""Patterns in which elements are wrong. Each returns a sentence, or ""."""

import math
from collections.abc import Sequence

import numpy as np

from warpgrade.judge.explain.comparison import Comparison, Mask
from warpgrade.languages import has_programs
from warpgrade.protocol.commands import Dim3
from warpgrade.protocol.ledger import Entry
from warpgrade.text import counted

_MOSTLY = 0.97
"""The share of a region that must be wrong for the region to count, as chance makes some right."""
_WIDEST_EDGE = 16
_LEAST_ELEMENTS = 8


def pattern_of_positions(each: Comparison) -> str:
    if each.wrong.all() or each.wrong.size < _LEAST_ELEMENTS or each.is_untouched:
        return ""
    patterns = (_beyond_the_grid, _first_block, _edge, _corner, _seams, _strided, _by_sign)
    return next(filter(None, (pattern(each) for pattern in patterns)), "")


def short_launch(each: Comparison) -> Entry | None:
    """A launch whose threads cover just the part that was written, if all the rest is left out."""
    if not each.is_left_out:
        return None
    corner, written = _right_corner(each.wrong), _right_corner(each.wrong.ravel())
    for launch in each.launches:
        if has_programs(launch.language):
            if _fills_its_blocks(launch, corner, written, each.wrong.shape):
                return launch
            continue
        threads = [blocks * side for blocks, side in zip(launch.grid, launch.block, strict=True)]
        covers = [*(side for side in threads if side > 1), math.prod(threads)]
        cut = [] if corner is None else _cut_sides(corner, each.wrong.shape)
        if (cut and all(side in covers for side in cut)) or written == (math.prod(threads),):
            return launch
    return None


def _fills_its_blocks(
    launch: Entry, corner: Sequence[int] | None, written: Sequence[int] | None, shape: Sequence[int]
) -> bool:
    """Whether what was written is a block for each program. A block's sides are powers of 2."""

    def is_covered(side: int) -> bool:
        counts = (*(count for count in launch.grid if count > 1), math.prod(launch.grid))
        return any(side % count == 0 and (side // count).bit_count() == 1 for count in counts)

    cut = [] if corner is None else _cut_sides(corner, shape)
    return bool(cut and all(map(is_covered, cut))) or bool(written and is_covered(written[0]))


def _cut_sides(corner: Sequence[int], shape: Sequence[int]) -> list[int]:
    return [side for side, whole in zip(corner, shape, strict=True) if side < whole]


def _right_corner(wrong: Mask) -> tuple[int, ...] | None:
    """The shape of a region at the array's start that is right, while the rest is mostly wrong."""
    sides = []
    for axis in range(wrong.ndim):
        along_the_edge = wrong[tuple(slice(None) if it == axis else 0 for it in range(wrong.ndim))]
        sides.append(int(along_the_edge.argmax()) if along_the_edge.any() else wrong.shape[axis])
    inside = math.prod(sides)
    if not 0 < inside < wrong.size or wrong[tuple(map(slice, sides))].any():
        return None
    return tuple(sides) if wrong.sum() >= _MOSTLY * (wrong.size - inside) else None


def _any_corner(each: Comparison) -> tuple[int, ...] | None:
    return _right_corner(each.wrong) or _right_corner(each.wrong.ravel())


def _region(each: Comparison, corner: Sequence[int]) -> str:
    """Such as "the first 32 rows"."""
    if len(corner) > 2:
        return each.element(
            [
                f":{side}" if side < of else ":"
                for side, of in zip(corner, each.wrong.shape, strict=True)
            ]
        )
    nouns = ("row", "column") if len(corner) == 2 else ("element",)
    shape = each.wrong.shape if len(corner) == 2 else (each.wrong.size,)
    named = zip(corner, shape, nouns, strict=True)
    parts = (counted(side, noun) if side > 1 else noun for side, of, noun in named if side < of)
    return f"the first {' and '.join(parts)}"


def _state(each: Comparison) -> str:
    return "left out" if each.is_left_out else "wrong"


def _guard(each: Comparison) -> str:
    return "mask" if any(has_programs(launch.language) for launch in each.launches) else "guard"


def _sides(sides: Dim3) -> str:
    used = max((axis for axis, side in enumerate(sides) if side > 1), default=0) + 1
    return " x ".join(map(str, sides[:used]))


def _beyond_the_grid(each: Comparison) -> str:
    launch, corner = short_launch(each), _any_corner(each)
    if not launch or not corner:
        return ""
    region, threads = _region(each, corner), _sides(launch.block)
    if has_programs(launch.language):
        return (
            f"Nothing is written past {region}, and the grid has {_sides(launch.grid)} "
            f"program{'s' * (math.prod(launch.grid) > 1)}. Launch enough, with triton.cdiv on each "
            "axis, and let the offsets depend on tl.program_id."
        )
    if math.prod(launch.grid) == 1:
        reach = f"Only the first block's part is written, {region}: the launch has one block"
    else:
        lead = "The edge is left out: nothing" if each.wrong.mean() < 0.5 else "Nothing"
        reach = f"{lead} is written past {region}, as the launch has {_sides(launch.grid)} blocks"
    return (
        f"{reach} of {threads} threads. Launch enough blocks, rounding up on each axis, or let "
        "each thread loop over several elements."
    )


def _first_block(each: Comparison) -> str:
    for launch in each.launches:
        for wrong in (each.wrong, each.wrong.ravel()):
            corner = _right_corner(wrong)
            if corner and math.prod(launch.grid) > 1 and _is_a_share(corner, wrong.shape, launch):
                unit = "program" if has_programs(launch.language) else "block"
                return (
                    f"Only the first {unit}'s part is right: {_region(each, corner)}. Check what "
                    f"should differ from {unit} to {unit}, such as an index that lacks the "
                    f"{unit}'s offset, or a total that must carry over."
                )
    return ""


def _is_a_share(corner: Sequence[int], shape: Sequence[int], launch: Entry) -> bool:
    """Whether as many such regions as the launch has blocks just cover the array."""
    regions = math.prod(-(-whole // side) for side, whole in zip(corner, shape, strict=True))
    is_round = all(side % launch.block[0] == 0 for side in _cut_sides(corner, shape))
    return regions == math.prod(launch.grid) and (is_round or regions > 2)


def _edge(each: Comparison) -> str:
    shape = each.wrong.shape
    long = [pair for pair in zip(np.nonzero(each.wrong), shape, strict=True) if pair[1] >= 8]
    depths = [np.minimum(index + 1, side - index) for index, side in long]
    depth = int(np.min(depths, axis=0).max()) if depths else 0
    inner = math.prod(max(side - 2 * depth, 0) / side for _, side in long)
    if not 0 < depth <= _WIDEST_EDGE or inner < 0.5:
        return ""
    return (
        f"Only the edge of {each.name} is {_state(each)}, to a depth of "
        f"{counted(depth, 'element')}. Check the {_guard(each)}, and what stands in for values "
        "beyond the edge."
    )


def _corner(each: Comparison) -> str:
    if not (corner := _any_corner(each)):
        return ""
    if each.wrong.mean() < 0.5:
        return (
            f"The far edge is {_state(each)}: all past {_region(each, corner)}. Check the "
            f"{_guard(each)}, the number of blocks and the last, partial tile."
        )
    return f"All but {_region(each, corner)} is {_state(each)}."


def _seams(each: Comparison) -> str:
    indices = np.nonzero(each.wrong)
    for launch in each.launches:
        sides = launch.block[: each.wrong.ndim][::-1]
        depths = [
            np.minimum(index % side + 1, side - index % side) / side
            for index, side, whole in zip(indices, sides, each.wrong.shape, strict=False)
            if _LEAST_ELEMENTS <= side < whole
        ]
        if depths and len(indices[0]) >= 4 and np.min(depths, axis=0).max() <= 1 / 8:
            return (
                f"Only elements at the edges of the blocks are {_state(each)}. Check how a block "
                "gets the values that lie just outside its own part."
            )
    return ""


def _strided(each: Comparison) -> str:
    right = np.flatnonzero(~each.wrong)
    step = int(right[1] - right[0]) if len(right) >= 4 else 0
    if step > 1 and np.array_equal(right, np.arange(right[0] % step, each.wrong.size, step)):
        return f"Only one element in every {step:,} is right. Check the stride of the index."
    return ""


def _by_sign(each: Comparison) -> str:
    for name, values in each.inputs():
        for word, mask in (("negative", values.real < 0), ("positive", values.real > 0)):
            is_alike = (mask == each.wrong) | (values == 0)
            if is_alike.all() and mask.sum() >= 4:
                return f"An element is {_state(each)} just where {name} is {word}."
    return ""
