"""The parts of a tensor that go round the dispatcher, and would reach PyTorch's own CUDA."""

from typing import Any

import torch

from warpgrade.runner.frontends.torch import memory, runtime
from warpgrade.runner.frontends.torch.names import replace
from warpgrade.runner.patching import wraps

_LEGACY_TYPES = {
    "Float": "float32", "Double": "float64", "Half": "float16", "BFloat16": "bfloat16",
    "Byte": "uint8", "Char": "int8", "Short": "int16", "Int": "int32", "Long": "int64",
    "Bool": "bool",
}  # fmt: skip


class _LegacyType(type):
    """The class of `torch.cuda.FloatTensor` and its like."""

    dtype: Any
    is_cuda = True

    def __call__(cls, *arguments: Any) -> Any:
        return torch.empty(0, dtype=cls.dtype, device="cuda").new(*arguments)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, torch.Tensor) and value.is_cuda and value.dtype == cls.dtype


def install() -> None:
    replace(torch.Tensor, is_cuda=property(lambda tensor: tensor.device.type == "cuda"))
    replace(torch.Tensor, cuda=_cuda)
    replace(torch.UntypedStorage, __new__=staticmethod(_new_storage))
    _replace_legacy_types()

    @wraps(torch.Tensor, "to")
    def to(original: Any, tensor: Any, *arguments: Any, **options: Any) -> Any:
        if runtime.gpu.current_device:
            arguments = tuple(map(runtime.with_index, arguments))
            options = {name: runtime.with_index(value) for name, value in options.items()}
        return original(tensor, *arguments, **options)

    @wraps(torch._tensor_str, "_tensor_str")
    def format_values(original: Any, tensor: Any, indent: int) -> Any:
        """PyTorch would choose the format by arithmetic on the device."""
        return original(tensor.detach().cpu() if tensor.is_cuda else tensor, indent)


def _cuda(
    tensor: Any, device: Any = None, non_blocking: bool = False, memory_format: Any = None
) -> Any:
    order = memory_format or torch.preserve_format
    where = torch.device("cuda", runtime.index_of(device))
    return tensor.to(where, non_blocking=non_blocking, memory_format=order)


def _new_storage(cls: type, *arguments: Any, **options: Any) -> Any:
    """`deepcopy` and `torch.load` make storages this way."""
    device = options.get("device")
    if device is None or torch.device(device).type != "cuda":
        return torch._C.StorageBase.__new__(cls, *arguments, **options)
    if arguments and not isinstance(arguments[0], int):
        return torch.tensor(arguments[0], dtype=torch.uint8, device=device).untyped_storage()
    return memory.new_storage(sum(arguments), runtime.index_of(device))


def _replace_legacy_types() -> None:
    by_name = {}
    for prefix, dtype in _LEGACY_TYPES.items():
        members = {"dtype": getattr(torch, dtype), "__module__": "torch.cuda"}
        legacy = _LegacyType(f"{prefix}Tensor", (), members)
        by_name[f"torch.cuda.{legacy.__name__}"] = legacy
        setattr(torch.cuda, legacy.__name__, legacy)

    @wraps(torch.Tensor, "type")
    def convert(
        original: Any, tensor: Any, dtype: Any = None, non_blocking: bool = False, **options: Any
    ) -> Any:
        if isinstance(legacy := by_name.get(dtype, dtype), _LegacyType):
            where = tensor.device if tensor.is_cuda else "cuda"
            return tensor.to(where, legacy.dtype, non_blocking, **options)
        return original(tensor, dtype, non_blocking, **options)

    @wraps(torch, "set_default_tensor_type")
    def set_default_type(original: Any, kind: Any) -> None:
        if isinstance(legacy := by_name.get(kind, kind), _LegacyType):
            torch.set_default_dtype(legacy.dtype)
            torch.set_default_device("cuda")
        else:
            original(kind)
