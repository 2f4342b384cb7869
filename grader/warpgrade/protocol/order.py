"""The order in which the virtual GPU runs a grid's blocks, a block's warps and a warp's atomics."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    """An order other than the usual one, which goes from the first to the last."""

    seed: int | None = None
    """What the order is drawn from. With none, it is the reverse of the usual one."""


REVERSE = Order()
