"""The parts of a tensor that go round the dispatcher, and would reach PyTorch's own CUDA."""

from typing import Any

import torch

from warpgrade.runner.frontends.torch import runtime
from warpgrade.runner.patching import wraps


def install() -> None:
    torch.Tensor.is_cuda = property(lambda tensor: tensor.device.type == "cuda")
    torch.Tensor.cuda = _cuda

    @wraps(torch._tensor_str, "_tensor_str")
    def format_values(original: Any, tensor: Any, indent: int) -> Any:
        return original(tensor.detach().cpu() if tensor.is_cuda else tensor, indent)


def _cuda(
    tensor: Any, device: Any = None, non_blocking: bool = False, memory_format: Any = None
) -> Any:
    order = memory_format or torch.preserve_format
    where = torch.device("cuda", runtime.index_of(device))
    return tensor.to(where, non_blocking=non_blocking, memory_format=order)
