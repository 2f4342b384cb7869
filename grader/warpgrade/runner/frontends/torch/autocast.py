"""`torch.autocast("cuda")`. PyTorch's own casts apply only to the tensors of its own CUDA."""

import functools
from collections.abc import Callable
from typing import Any

import torch

from warpgrade.runner.frontends.torch.arguments import changed, operator_named, tensors_in
from warpgrade.runner.frontends.torch.names import replace
from warpgrade.runner.patching import wraps

# These follow "CUDA op-specific behavior" in the manual of `torch.amp`.
_LOWER = (
    "_convolution", "conv1d", "conv2d", "conv3d", "conv_tbc", "conv_transpose1d",
    "conv_transpose2d.input", "conv_transpose3d.input", "convolution", "prelu", "addmm", "addmv",
    "addr", "matmul", "einsum", "mm", "mv", "linalg_vecdot", "linear", "addbmm", "baddbmm", "bmm",
    "chain_matmul", "linalg_multi_dot", "lstm_cell", "gru_cell", "rnn_tanh_cell", "rnn_relu_cell",
    "scaled_dot_product_attention",
)  # fmt: skip
_FLOAT32 = (
    "acos", "asin", "cosh", "erfinv", "exp", "expm1", "log", "log10", "log2", "log1p",
    "reciprocal", "rsqrt", "sinh", "tan", "pow.Tensor_Scalar", "pow.Tensor_Tensor", "pow.Scalar",
    "softplus", "layer_norm", "native_layer_norm", "rms_norm", "group_norm", "cosine_similarity",
    "poisson_nll_loss", "cosine_embedding_loss", "nll_loss", "nll_loss2d", "hinge_embedding_loss",
    "kl_div", "l1_loss", "smooth_l1_loss", "huber_loss", "mse_loss", "margin_ranking_loss",
    "multilabel_margin_loss", "soft_margin_loss", "triplet_margin_loss", "multi_margin_loss",
    "binary_cross_entropy_with_logits", "dist", "pdist", "cdist", "renorm", "logsumexp", "prod",
    "prod.dim_int", "softmax.int", "log_softmax.int", "cumprod", "cumsum", "linalg_vector_norm",
    "linalg_matrix_norm", "sum", "sum.dim_IntList", "norm.Scalar", "norm.ScalarOpt_dim",
)  # fmt: skip
_WIDEST = (
    "addcdiv", "addcmul", "atan2", "bilinear", "cross", "dot", "vdot", "grid_sampler", "index_put",
    "tensordot", "scatter_add",
)  # fmt: skip

_KEY = torch._C.DispatchKey.AutocastPrivateUse1
_LIBRARIES = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")

Policy = Callable[[list[Any]], Any]
"""Gives the dtype in which an operator runs, from the tensors that may be cast."""


def install() -> None:
    # PyTorch now reads "cuda" as the outside device, whose defaults these are.
    torch.cuda.get_amp_supported_dtype = lambda: [torch.float16, torch.bfloat16]
    _LIBRARIES[0].fallback(torch.library.fallthrough_kernel, _KEY.name)

    @wraps(torch, "set_autocast_enabled")
    def set_enabled(original: Any, *arguments: Any) -> None:
        _register_casts()
        original(*_for_cuda(arguments, 2))

    @wraps(torch, "is_autocast_enabled")
    def is_enabled(original: Any, *arguments: Any, **options: Any) -> Any:
        return original(**options) if options else original(*_for_cuda(arguments, 1))

    replace(torch, get_autocast_gpu_dtype=functools.partial(torch.get_autocast_dtype, "cuda"))


def _for_cuda(arguments: tuple[Any, ...], count: int) -> tuple[Any, ...]:
    """The older form of each call names no device."""
    return arguments if len(arguments) == count else ("cuda", *arguments)


@functools.cache
def _register_casts() -> None:
    policies: dict[tuple[str, ...], Policy] = {
        _LOWER: lambda _: torch.get_autocast_dtype("cuda"),
        _FLOAT32: lambda _: torch.float32,
        _WIDEST: lambda tensors: functools.reduce(torch.promote_types, (t.dtype for t in tensors)),
    }
    for names, policy in policies.items():
        for name in names:
            kernel = functools.partial(_run_cast, operator_named(name), policy)
            _LIBRARIES[1].impl(name, kernel, _KEY.name)


def _run_cast(operator: Any, policy: Policy, /, *arguments: Any, **options: Any) -> Any:
    with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(_KEY)):
        if tensors := [each for each in tensors_in(arguments) if _may_cast(each)]:
            dtype = policy(tensors)
            arguments = changed(lambda it: it.to(dtype) if _may_cast(it) else it, arguments)
        return operator(*arguments, **options)


def _may_cast(value: Any) -> bool:
    is_ours = isinstance(value, torch.Tensor) and value.is_cuda
    return bool(is_ours and value.is_floating_point() and value.dtype != torch.float64)
