"""Replaces names inside PyTorch, and fails at once if an upgrade has removed one."""

from typing import Any

import torch


def replace(owner: Any, **values: Any) -> None:
    for name, value in values.items():
        # A CPU build lacks CUDA's C functions, though its Python code calls them all the same.
        is_left_out = owner is torch._C and name.startswith("_cuda_") and not torch.version.cuda
        if not is_left_out:
            getattr(owner, name)
        setattr(owner, name, value)
