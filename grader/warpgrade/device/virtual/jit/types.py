"""The scalar and vector types of emitted code."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Type:
    kind: str
    """`s` for signed, `u` for unsigned or `f` for floating point."""
    bits: int
    lanes: int = 0
    """The length of a vector, or 0 for a scalar."""

    def __str__(self) -> str:
        element = {32: "float", 64: "double"}[self.bits] if self.kind == "f" else f"i{self.bits}"
        return f"<{self.lanes} x {element}>" if self.lanes else element

    def times(self, lanes: int) -> "Type":
        """A vector of `lanes` such elements; with 0, the element itself."""
        return replace(self, lanes=lanes)

    @property
    def size(self) -> int:
        """The size of one element, in bytes."""
        return self.bits // 8

    @property
    def suffix(self) -> str:
        """The type as it is spelt in the name of an LLVM intrinsic."""
        element = f"{'f' if self.kind == 'f' else 'i'}{self.bits}"
        return f"v{self.lanes}{element}" if self.lanes else element


BOOL, U8, U16, U32, U64 = (Type("u", bits) for bits in (1, 8, 16, 32, 64))
S32, S64 = Type("s", 32), Type("s", 64)
F32, F64 = Type("f", 32), Type("f", 64)
