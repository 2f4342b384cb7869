"""The order in which the virtual GPU runs a grid's blocks, a block's warps and a warp's atomics."""

from dataclasses import dataclass
from typing import Literal

from warpgrade.findings import Place

ExchangeKind = Literal["atomic", "overwrite", "volatile"]
"""An atomic whose result is used; a swap whose result is dropped; any other strong read."""


@dataclass(frozen=True)
class Order:
    """An order other than the usual one, which goes from the first to the last."""

    seed: int | None = None
    """What the order is drawn from. With none, it is the reverse of the usual one."""
    kernel: str = ""
    """If set, only launches with this `Entry.kernel` leave the usual order."""


REVERSE = Order()


@dataclass(frozen=True)
class Exchange:
    """An atomic or a volatile read, through which a thread can tell which others ran before it."""

    place: Place | None
    kind: ExchangeKind
