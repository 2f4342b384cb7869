"""Gives back `tl.make_block_ptr`, which Triton 3.9 has removed and courses still teach.

A block pointer is a tuple of scalars. Each load or store turns it into pointers and a mask.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import triton.language as tl

from warpgrade.runner.patching import wraps

_PADDING = {"": 0, "zero": 0, "nan": float("nan")}
_plain = tl.core._unwrap_if_constexpr


@dataclass(frozen=True)
class _Type(tl.core.base_type):  # type: ignore[misc]
    """What the compiler needs to carry a block pointer through loops, branches and calls."""

    parts: Any
    block_shape: tuple[int, ...]

    @property
    def element_ty(self) -> Any:
        return self.parts[0].element_ty

    def mangle(self) -> str:
        return f"B{self.parts.mangle()}{'_'.join(map(str, self.block_shape))}B"

    def _flatten_ir_types(self, builder: Any, out: list[Any]) -> None:
        self.parts._flatten_ir_types(builder, out)

    def _unflatten_ir(self, handles: list[Any], cursor: int) -> tuple["BlockPointer", int]:
        parts, cursor = self.parts._unflatten_ir(handles, cursor)
        return BlockPointer(parts, self.block_shape), cursor


class BlockPointer(tl.core.base_value):  # type: ignore[misc]
    def __init__(self, parts: Sequence[Any], block_shape: tuple[int, ...]) -> None:
        """The parts are the base, and tuples of the extents, the strides and the offsets."""
        self._parts = tl.tuple(parts)
        self.type = self.dtype = _Type(self._parts.type, block_shape)

    def _set_name(self, builder: Any, name: str) -> None:
        self._parts._set_name(builder, name)

    def _flatten_ir(self, handles: list[Any]) -> None:
        self._parts._flatten_ir(handles)

    @tl.core.must_use_result("Assign it, as in pointer = pointer.advance(offsets).")  # type: ignore[untyped-decorator]
    def advance(self, offsets: Any, _semantic: Any = None) -> "BlockPointer":
        *fixed, old = self._parts
        steps = _scalars("offsets", offsets, len(old), tl.int32, _semantic)
        new = [_semantic.add(*pair, False) for pair in zip(old, steps, strict=True)]
        return BlockPointer([*fixed, tl.tuple(new)], self.type.block_shape)

    def expanded(self, boundary_check: Any, semantic: Any) -> tuple[Any, Any]:
        """The block of pointers, and its mask. That is None if no axis is checked."""
        (pointers, extents, strides, offsets), sizes = self._parts, self.type.block_shape
        checked, mask = {_plain(axis) for axis in _items(boundary_check)}, None
        if not checked <= set(range(len(sizes))):
            raise ValueError(f"boundary_check may name only axes 0 to {len(sizes) - 1}")
        for axis, size in enumerate(sizes):
            index = semantic.add(semantic.arange(0, size), offsets[axis], False)
            for other in range(len(sizes)):
                index = index if other == axis else semantic.expand_dims(index, other)
            index = semantic.cast(index, tl.int64)
            pointers = semantic.add(pointers, semantic.mul(index, strides[axis], False), False)
            if axis in checked:
                inside = semantic.and_(
                    semantic.greater_equal(index, semantic.to_tensor(0)),
                    semantic.less_than(index, extents[axis]),
                )
                mask = inside if mask is None else semantic.and_(mask, inside)
        return pointers, mask


def _items(value: Any) -> list[Any]:
    value = _plain(value)
    if value is None:
        return []
    return list(value) if isinstance(value, tuple | list | tl.tuple) else [value]


def _scalars(name: str, values: Any, axes: int, dtype: Any, semantic: Any) -> Any:
    scalars = [semantic.to_tensor(value) for value in _items(values)]
    if len(scalars) != axes or any(it.type.is_block() or not it.dtype.is_int() for it in scalars):
        raise ValueError(f"{name} must hold one integer for each axis of the block, {axes} in all")
    return tl.tuple([semantic.cast(scalar, dtype) for scalar in scalars])


def _make(
    _: Any,
    base: Any,
    shape: Any,
    strides: Any,
    offsets: Any,
    block_shape: Any,
    order: Any,
    _semantic: Any,
) -> BlockPointer:
    sizes = tuple(map(_plain, _items(block_shape)))
    if not (isinstance(base, tl.tensor) and base.type.is_ptr()):
        raise ValueError("base must be one pointer, such as a tensor argument")
    if not all(isinstance(size, int) for size in sizes):
        raise ValueError("Each size in block_shape must be of type tl.constexpr")
    if sorted(map(_plain, _items(order))) != list(range(len(sizes))):
        raise ValueError("order must name each axis of the block once")
    parts = [
        base,
        _scalars("shape", shape, len(sizes), tl.int64, _semantic),
        _scalars("strides", strides, len(sizes), tl.int64, _semantic),
        _scalars("offsets", offsets, len(sizes), tl.int32, _semantic),
    ]
    return BlockPointer(parts, sizes)


def _expand(pointer: BlockPointer, more: Sequence[Any], options: dict[str, Any]) -> tuple[Any, Any]:
    """Takes `boundary_check` out of the options."""
    given = (*more, options.pop("mask", None), options.pop("other", None))
    if any(_plain(each) is not None for each in given):
        raise ValueError(
            "A block pointer takes no mask or other. Name the axes that may reach past the data, "
            "as in boundary_check=(0, 1)"
        )
    return pointer.expanded(options.pop("boundary_check", None), options["_semantic"])


def restore_block_pointers() -> None:
    wraps(tl, "make_block_ptr")(_make)
    tl.advance = tl.core.advance

    @wraps(tl, "advance")
    def advance(_: Any, base: Any, offsets: Any, _semantic: Any) -> BlockPointer:
        if not isinstance(base, BlockPointer):
            raise ValueError("tl.advance moves only a pointer from tl.make_block_ptr")
        moved: BlockPointer = base.advance(offsets, _semantic)
        return moved

    @wraps(tl, "load")
    def load(original: Any, pointer: Any, *more: Any, **options: Any) -> Any:
        if not isinstance(pointer, BlockPointer):
            return original(pointer, *more, **options)
        if (padding := _plain(options.pop("padding_option", "")) or "") not in _PADDING:
            raise ValueError('padding_option must be "zero" or "nan"')
        pointers, mask = _expand(pointer, more, options)
        return original(pointers, mask, None if mask is None else _PADDING[padding], **options)

    @wraps(tl, "store")
    def store(original: Any, pointer: Any, value: Any, *more: Any, **options: Any) -> Any:
        if not isinstance(pointer, BlockPointer):
            return original(pointer, value, *more, **options)
        pointers, mask = _expand(pointer, more, options)
        return original(pointers, value, mask, **options)
