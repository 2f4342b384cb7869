"""Makes Clang copy and clear a struct as nvcc does, in pieces as wide as its alignment allows.

`*to = *from` on a `float4` is a `memcpy` in Clang's IR. Its back end would move that 8 bytes at a
time, and anything from 128 bytes up one byte at a time, which multiplies the requests.
"""

import itertools
import math
import re

_WORD_BYTES, _WIDEST_BYTES = 4, 16
_MAX_BYTES = 1024
"""A longer copy stays a loop, since its pieces would not fit in registers."""


def _pointer(name: str) -> str:
    return (
        rf"ptr(?: [a-z]+)* align (?P<{name}_alignment>\d+)"
        rf"(?: [a-z_]+\(\w+\))* (?P<{name}>.+)"
    )


_CALL = re.compile(
    rf"^  (?:tail )?call void @llvm\.mem(?:cpy|move|set)[\w.]+\({_pointer('target')}, "
    rf"(?:{_pointer('source')}|i8 (?P<byte>-?\d+)), i64 (?P<size>\d+), i1 false\)"
    r"(?: #\d+)?(?P<line>, !dbg !\d+)?.*$",
    re.MULTILINE,
)


def with_wide_copies(ir: str) -> str:
    """Replace each `memcpy`, `memmove` and `memset` of a few aligned words by loads and stores."""
    numbers = itertools.count()
    return _CALL.sub(lambda call: _in_pieces(call, f"%wide.{next(numbers)}"), ir)


def _in_pieces(call: re.Match[str], prefix: str) -> str:
    size, alignments = int(call["size"]), (call["target_alignment"], call["source_alignment"])
    width = math.gcd(size, _WIDEST_BYTES, *(int(each) for each in alignments if each))
    if width < _WORD_BYTES or size > _MAX_BYTES:
        return call[0]
    piece = f"<{width // _WORD_BYTES} x i32>"
    loads, stores = [], []
    for offset in range(0, size, width):
        value = name = f"{prefix}.{offset}"
        if call["source"]:
            loads.append(f"{name}.from = getelementptr i8, ptr {call['source']}, i64 {offset}")
            loads.append(f"{name} = load {piece}, ptr {name}.from, align {width}")
        else:
            value = f"splat (i32 {int(call['byte']) % 256 * 0x01010101})"
        stores.append(f"{name}.to = getelementptr i8, ptr {call['target']}, i64 {offset}")
        stores.append(f"store {piece} {value}, ptr {name}.to, align {width}")
    # Loads come first, since the two sides of a `memmove` may overlap.
    return "\n".join(f"  {step}{call['line'] or ''}" for step in loads + stores)
