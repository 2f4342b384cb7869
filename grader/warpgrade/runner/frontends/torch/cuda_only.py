"""Common operators for which PyTorch has no kernel on the CPU, made from others."""

from typing import Any

import torch

_LIBRARY = torch.library.Library("aten", "IMPL")


def install() -> None:
    # Above autograd too, which then differentiates the steps. So no workspace is needed.
    for key in ("AutogradPrivateUse1", "PrivateUse1"):
        _LIBRARY.impl("_thnn_fused_lstm_cell", _lstm_cell, key)
        _LIBRARY.impl("_thnn_fused_gru_cell", _gru_cell, key)
    for name in ("mm.dtype", "bmm.dtype"):
        _LIBRARY.impl(name, _product, "PrivateUse1")


def _product(left: Any, right: Any, out_dtype: Any) -> Any:
    return left.to(out_dtype) @ right.to(out_dtype)


def _lstm_cell(
    given: Any, hidden: Any, cell: Any, given_bias: Any = None, hidden_bias: Any = None
) -> tuple[Any, Any, Any]:
    gates = _biased(given, given_bias) + _biased(hidden, hidden_bias)
    admit, keep, candidate, emit = gates.chunk(4, 1)
    cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
    return emit.sigmoid() * cell.tanh(), cell, cell.new_empty(0)


def _gru_cell(
    given: Any, hidden: Any, state: Any, given_bias: Any = None, hidden_bias: Any = None
) -> tuple[Any, Any]:
    new, old = _biased(given, given_bias).chunk(3, 1), _biased(hidden, hidden_bias).chunk(3, 1)
    reset, update = (new[0] + old[0]).sigmoid(), (new[1] + old[1]).sigmoid()
    candidate = (new[2] + reset * old[2]).tanh()
    return candidate + update * (state - candidate), state.new_empty(0)


def _biased(gates: Any, bias: Any) -> Any:
    return gates if bias is None else gates + bias
