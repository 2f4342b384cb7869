"""Packs a Triton kernel's arguments, checks its tensors, and launches it."""

import contextlib
import operator
import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from triton.backends.driver import decompose_descriptor, expand_signature
from triton.runtime import _allocation

from warpgrade.findings import Severity, finding_at
from warpgrade.protocol.commands import ArrayName, Parameter
from warpgrade.runner.diagnosis import attach_finding
from warpgrade.runner.driver import Forwarder, kernels
from warpgrade.runner.driver.handles import Kernel, LaunchLabel

_FORMATS = {
    "i1": "b", "i8": "b", "i16": "h", "i32": "i", "i64": "q",
    "u1": "B", "u8": "B", "u16": "H", "u32": "I", "u64": "Q",
    "fp16": "e", "fp32": "f", "f32": "f", "fp64": "d",
}  # fmt: skip
_WARP = 32


@dataclass(frozen=True)
class _Argument:
    name: str
    kind: str
    """Triton's name for its type, such as "*fp32" or "constexpr"."""
    value: Any

    @property
    def tensor(self) -> Any:
        """None unless it is a tensor, or `triton.reinterpret` of one."""
        value = self.value if hasattr(self.value, "stride") else getattr(self.value, "base", None)
        return value if self.kind[0] == "*" and hasattr(value, "stride") else None

    @property
    def address(self) -> int:
        return int(self.value.data_ptr() if hasattr(self.value, "data_ptr") else self.value or 0)

    def packed(self) -> bytes:
        if self.kind[0] == "*":
            return struct.pack("Q", self.address)
        if self.kind == "bf16":
            return struct.pack("f", self.value)[2:]
        return struct.pack(_FORMATS[self.kind], self.value)


class Launcher:
    """Triton makes one for each build of a kernel, and calls it for each launch."""

    def __init__(self, gpu: Forwarder, source: Any, metadata: Any) -> None:
        self._gpu, self._signature, self._metadata = gpu, source.signature, metadata

    def __call__(self, x: int, y: int, z: int, stream: int, kernel: int, *more: Any) -> None:
        _, description, on_enter, on_exit, *values = more
        grid = self._checked_grid(x, y, z)
        with self._on_device(values) as moved:
            named = zip(self._signature.items(), moved, strict=True)
            arguments = [it for (name, kind), value in named for it in _flat(name, kind, value)]
            self._require_device_memory(arguments)
            self._advise_on_strides(arguments)
            on_enter and on_enter(description)
            if all(grid):  # As in Triton, an empty grid does nothing.
                self._launch(kernel, grid, stream, arguments)
            on_exit and on_exit(description)

    def _launch(
        self, kernel: int, grid: tuple[int, ...], stream: int, arguments: list[_Argument]
    ) -> None:
        gpu, metadata = self._gpu, self._metadata
        passed = [each for each in arguments if each.kind != "constexpr"]
        scratch = None
        if size := metadata.global_scratch_size * grid[0] * grid[1] * grid[2]:
            scratch = _allocation._allocator.get()(size, metadata.global_scratch_align, stream)
        passed += [_Argument("scratch", "*i8", scratch), _Argument("profile", "*i8", None)]
        found = gpu.handles.get(kernel, Kernel)
        slots = zip(passed, found.owner.module.kernels[found.name], strict=True)
        arrays = [_array_name(it, slot) for it, slot in slots if it.tensor is not None]
        kernels.launch(
            gpu,
            kernel,
            (*grid, _WARP * metadata.num_warps, 1, 1, metadata.shared, stream),
            [each.packed() for each in passed],
            cooperative=metadata.launch_cooperative_grid,
            label=LaunchLabel(metadata.name, arrays),
        )

    def _checked_grid(self, *sides: Any) -> tuple[int, ...]:
        try:
            grid = tuple(map(operator.index, sides))
        except TypeError:
            self._reject("The grid must hold integers. Count the programs with triton.cdiv.")
        if min(grid) < 0:
            self._reject(f"The grid is {grid}, but a number of programs cannot be negative.")
        return grid

    @contextlib.contextmanager
    def _on_device(self, values: Sequence[Any]) -> Iterator[Sequence[Any]]:
        """A program for Triton's interpreter may pass CPU tensors. Move those there and back."""
        if os.environ.get("TRITON_INTERPRET") != "1":
            yield values
            return
        copies: dict[int, tuple[Any, Any]] = {}

        def moved(value: Any) -> Any:
            if not getattr(value, "is_cpu", False):
                return value
            storage = value.untyped_storage()
            if storage.data_ptr() not in copies:
                whole = value.new_empty(0).set_(storage)
                copies[storage.data_ptr()] = whole, whole.cuda()
            whole = copies[storage.data_ptr()][1].view(value.dtype)
            return whole.as_strided(value.shape, value.stride(), value.storage_offset())

        yield [moved(value) for value in values]
        for on_host, on_device in copies.values():
            on_host.copy_(on_device)

    def _require_device_memory(self, arguments: Sequence[_Argument]) -> None:
        for each in arguments:
            tensor = each.tensor
            if tensor is not None and tensor.is_cpu and tensor.numel() and not tensor.is_pinned():
                self._reject(
                    f"The tensor for {each.name} is on the CPU, where a kernel cannot reach it. "
                    'Make it with device="cuda", or pass its .cuda().'
                )

    def _advise_on_strides(self, arguments: Sequence[_Argument]) -> None:
        """A kernel that is told nothing of a view's strides probably takes it to be contiguous."""
        tensors = {each.name: each.tensor for each in arguments if each.tensor is not None}
        numbers = {getattr(it.value, "value", it.value) for it in arguments if _is_integer(it)}
        for name, tensor in tensors.items():
            if tensor.is_contiguous() or _are_laid_out_alike(tensor, list(tensors.values())):
                continue
            strides = [step for n, step in zip(tensor.shape, tensor.stride(), strict=True) if n > 1]
            # A kernel may take the last stride to be 1. In a transpose the others are extents too.
            if not numbers.issuperset(
                step for step in strides[: -1 if strides[-1] == 1 else None] if step
            ):
                self._report(
                    f"The tensor for {name}, of shape {tuple(tensor.shape)}, is not contiguous: "
                    f"its strides are {tuple(tensor.stride())}. A kernel gets only the address of "
                    "its first element. Pass each of its strides and multiply the offsets by them, "
                    "or pass its .contiguous().",
                    "advice",
                )

    def _report(self, message: str, severity: Severity) -> None:
        place, title = self._gpu.code.running(), self._metadata.name
        self._gpu.report(finding_at(place, "invalid-launch", message, title, severity=severity))

    def _reject(self, message: str) -> NoReturn:
        error, place = ValueError(message), self._gpu.code.running()
        attach_finding(error, finding_at(place, "invalid-launch", message, self._metadata.name))
        raise error


def _flat(name: str, kind: Any, value: Any) -> Iterator[_Argument]:
    """A tuple or a descriptor becomes several arguments."""
    if isinstance(kind, tuple):
        for index, part in enumerate(zip(kind, value, strict=True)):
            yield from _flat(f"{name}[{index}]", *part)
    elif kind.startswith("tensordesc"):
        parts = zip(expand_signature([kind], None, ""), decompose_descriptor(value), strict=True)
        yield from (_Argument(name, *part) for part in parts)
    else:
        yield _Argument(name, kind, value)


def _is_integer(argument: _Argument) -> bool:
    return type(getattr(argument.value, "value", argument.value)) is int


def _are_laid_out_alike(tensor: Any, tensors: Sequence[Any]) -> bool:
    """Whether flat offsets pair the right elements, as for a transpose and its `empty_like`."""
    span = 1 + sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    strides = [each.stride() for each in tensors if each.numel() == tensor.numel()]
    is_paired = len(strides) > 1 or len(tensors) == 1
    return span == tensor.numel() and is_paired and len(set(strides)) == 1


def _array_name(argument: _Argument, slot: Parameter) -> ArrayName:
    tensor = argument.tensor
    size = tensor.element_size()
    strides = tuple(stride * size for stride in tensor.stride())
    return ArrayName(
        argument.name, argument.address, size, tuple(tensor.shape), strides, slot.offset
    )
