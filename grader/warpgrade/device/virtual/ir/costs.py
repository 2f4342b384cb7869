"""What one PTX instruction costs on a card.

The counts are those of the usual path through what `ptxas` 12.9 emits for sm_80. A fraction stands
for an instruction that is often fused with its neighbour. Costs that only one family of
instructions has are in that family's file.
"""

from dataclasses import dataclass, replace
from typing import Literal, cast

from warpgrade.model.demand import Demand, Unit

Kind = Literal[
    "move", "integer", "float16", "float32", "float64", "special", "conversion", "tensor", "warp",
    "memory", "control", "barrier",
]  # fmt: skip


@dataclass(frozen=True)
class Cost:
    kind: Kind
    """Which counter it adds to, such as `float32_instructions`."""
    cycles: float
    """Latency until its result can be used. It differs little from Volta to Hopper."""
    demand: Demand
    """The machine instructions that one warp issues for it, in all and on each pipe."""
    flops: int = 0
    """Floating-point operations for each thread."""
    in_float32: "Cost | None" = None
    """What a float64 instruction would cost if the kernel used only float32."""
    widens: bool = False
    """Whether it turns a float32 into a float64."""

    @classmethod
    def of(cls, kind: Kind, cycles: float, other: float = 0, **pipes: float) -> "Cost":
        """`pipes` counts machine instructions by pipe; `other` counts those on no modelled pipe."""
        demand = cast(dict[Unit, float], pipes)
        return cls(kind, cycles, {"issue": sum(pipes.values()) + other, **demand})

    def with_flops(self, flops: int) -> "Cost":
        return replace(self, flops=flops)


FREE = Cost.of("move", cycles=0)
"""The assembler folds the instruction into the operands of others."""
INTEGER = Cost.of("integer", cycles=4, integer=1)
WIDE_INTEGER = Cost.of("integer", cycles=5, integer=1.5)
FUSED_INTEGER = Cost.of("integer", cycles=2, integer=0.5)
FLOAT16 = Cost.of("float16", cycles=6, float16=1)
FLOAT32 = Cost.of("float32", cycles=4, float32=1)
FLOAT64 = Cost.of("float64", cycles=8, float64=1)
MEMORY = Cost.of("memory", cycles=4, other=1)
"""Only the issue of an access. The traffic that it causes is counted as it runs."""
CONTROL = Cost.of("control", cycles=0, other=1)
