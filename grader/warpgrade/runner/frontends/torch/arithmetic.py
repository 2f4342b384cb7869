"""Every operator that `operators` lacks runs on the host, with PyTorch's kernel for the CPU."""

import functools
from collections.abc import Sequence
from typing import Any

import torch

from warpgrade.runner.frontends.torch import generators, memory, rule, runtime, staging
from warpgrade.runner.frontends.torch.arguments import (
    changed,
    operator_named,
    require_one_device,
    tensors_in,
    with_numbers_wrapped,
)
from warpgrade.runner.frontends.torch.layouts import is_one_run, on_host, packed_like

_LIBRARIES = torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")
_WHOLE = (
    "convolution", "convolution_backward", "native_layer_norm", "native_group_norm",
)  # fmt: skip
"""Operators that PyTorch would otherwise take apart, or leave to a device's own library."""
_TAKE_HOST_INDICES = {"index", "index_put", "_index_put_impl", "_ctc_loss", "_ctc_loss_backward"}
_SELECT = {
    "index", "index_select", "gather", "take", "masked_select", "where", "tril", "triu",
    "masked_fill", "index_fill", "index_copy", "index_put", "_index_put_impl", "put", "scatter",
    "masked_scatter",
}  # fmt: skip
"""Operators that only move some elements, so that the others may well be unwritten."""
_REPLACE_SELF = (
    "copy_", "normal_", "uniform_", "random_", "bernoulli_", "exponential_", "cauchy_",
    "log_normal_", "geometric_",
)  # fmt: skip
_OUTPUTS = dict.fromkeys(_REPLACE_SELF, ("self",)) | {
    "_cummax_helper": ("values", "indices"),
    "_cummin_helper": ("values", "indices"),
    "rrelu_with_noise": ("noise",),
    "rrelu_with_noise_": ("noise",),
}
"""The parameters that an operator writes without reading, besides `out`."""
_UNDECLARED_WRITES = {"native_batch_norm": ("running_mean", "running_var")}
_SUM_IN_FLOAT32 = {
    "native_layer_norm": 1,
    "native_layer_norm_backward": 3,
    "embedding_dense_backward": 1,
}
"""A card keeps these sums in float32, and the CPU does not. By name: how many results to narrow."""
_HALVES = (torch.float16, torch.bfloat16)


def install() -> None:
    everything, aten = _LIBRARIES
    everything.fallback(compute, "PrivateUse1")
    for name in _WHOLE:
        aten.impl(name, functools.partial(compute, operator_named(name)), "PrivateUse1")


def compute(operator: Any, /, *arguments: Any, **options: Any) -> Any:
    if operator.namespace != "aten":
        raise NotImplementedError(
            f"Could not run '{operator.name()}' with arguments from the 'CUDA' backend."
        )
    call = _Call(operator, arguments, options)
    call.check_devices()
    if not runtime.hooks.on_host and not runtime.gpu.importing:
        rule.forbid(call.title)
    if not torch._C._dispatch_has_computed_kernel_for_dispatch_key(operator.name(), "CPU"):
        runtime.refuse(f"{call.title}, which PyTorch can run only on a real card")
    if runtime.hooks.on_host:
        runtime.hooks.on_host(call.title)
    return call.run()


def _is_ignored(operator: str, parameter: str, given: dict[str, Any]) -> bool:
    """Whether only the shape of a tensor matters to this call."""
    if operator == "convolution_backward":
        wants_input, wants_weight, _ = given["output_mask"]
        return not {"input": wants_weight, "weight": wants_input}.get(parameter, True)
    return parameter == "self" and given.get("beta") == 0


def _in_float32(operator: Any, arguments: Sequence[Any], narrowed: int) -> Any:
    """Results after the first `narrowed` stay in float32, as a norm's statistics do on a card."""

    def widen(value: Any) -> Any:
        return value.float() if getattr(value, "dtype", None) in _HALVES else value

    results, dtype = operator(*changed(widen, arguments)), arguments[0].dtype
    if not isinstance(results, tuple):
        return results.to(dtype)
    return (*(it if it is None else it.to(dtype) for it in results[:narrowed]), *results[narrowed:])


class _Call:
    """One call of an operator, with a CPU twin for each of its tensors on the device."""

    def __init__(self, operator: Any, arguments: Sequence[Any], options: dict[str, Any]) -> None:
        self._operator, self._arguments, self._options = operator, arguments, options
        name = operator.overloadpacket.__name__
        self._stem = name.removesuffix("_")
        self.title = f"torch.{self._stem.lstrip('_').removeprefix('native_').removesuffix('_impl')}"
        self._is_random = torch.Tag.nondeterministic_seeded in operator.tags
        parameters = operator._schema.arguments
        given = dict(zip((it.name for it in parameters), arguments, strict=False)) | options
        self._generator = given.get("generator")
        self._tensors = list(tensors_in([*given.values()]))
        self._device = next((it.device for it in self._tensors if it.is_cuda), given.get("device"))
        self._read: dict[int, Any] = {}
        self._written: dict[int, Any] = {}
        self._unused: set[int] = set()
        """Tensors that are read, but whose values do not matter."""
        for parameter in parameters:
            ours = {id(it): it for it in tensors_in(given.get(parameter.name)) if it.is_cuda}
            is_written = parameter.is_write or parameter.name in _UNDECLARED_WRITES.get(name, ())
            is_replaced = parameter.is_out or parameter.name in _OUTPUTS.get(name, ())
            self._written |= ours if is_written else {}
            self._unused |= ours.keys() if _is_ignored(name, parameter.name, given) else set()
            self._read |= {} if is_replaced else ours
        self._twins: dict[int, Any] = {}

    def check_devices(self) -> None:
        if self._stem in _TAKE_HOST_INDICES:
            first, *others = self._tensors
            require_one_device([first, *(tensor for tensor in others if tensor.is_cuda)])
        elif self._stem != "copy":
            require_one_device(self._tensors)

    def run(self) -> Any:
        selects = self._stem in _SELECT
        for key, tensor in self._written.items():
            self._twins[key] = on_host(packed_like(tensor))
        for key, tensor in self._read.items():
            uses_all = not selects and key not in self._unused
            self._twins[key] = staging.fetch(tensor, self.title, uses_all=uses_all)
        masks = ((key, staging.may_be_unwritten(self._twins[key])) for key in self._read)
        doubtful = {key: mask for key, mask in masks if mask.any()} if selects else {}
        result = self._run_on_twins()
        if doubtful and any(staging.may_be_unwritten(it).any() for it in self._made(result)):
            for key in doubtful:
                staging.report_unwritten(self._read[key], self.title)
        for key, tensor in self._written.items():
            twin, kept = self._twins[key], None
            if twin.shape != tensor.shape:
                tensor.resize_(twin.shape)
            elif key in doubtful:
                kept = doubtful[key] & staging.may_be_unwritten(twin)
            staging.store(tensor, twin, self.title, kept)
        return changed(self._to_device, result)

    def _run_on_twins(self) -> Any:
        arguments = with_numbers_wrapped(self._operator, changed(self._to_host, self._arguments))
        options = {name: changed(self._to_host, value) for name, value in self._options.items()}
        narrowed = _SUM_IN_FLOAT32.get(self._stem)
        if narrowed and not self._written and self._tensors[0].dtype in _HALVES:
            return _in_float32(self._operator, list(arguments), narrowed)
        if not self._is_random:
            return self._operator(*arguments, **options)
        with generators.drawing(self._generator, runtime.index_of(self._device)):
            return self._operator(*arguments, **options)

    def _made(self, result: Any) -> list[Any]:
        """The tensors of a result, other than inputs that were changed in place."""
        inputs = {id(self._twins[key]) for key in self._read}
        return [tensor for tensor in tensors_in(result) if id(tensor) not in inputs]

    def _to_host(self, value: Any) -> Any:
        if isinstance(value, torch.device):
            return torch.device("cpu")
        return self._twins.get(id(value), value)

    def _to_device(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor) or any(value is it for it in self._tensors):
            return value
        for key, tensor in self._written.items():
            if value is self._twins[key]:
                return tensor
        if value.layout != torch.strided:
            runtime.refuse("sparse tensors on the GPU")
        value = value.resolve_conj().resolve_neg()
        like = value if is_one_run(value) else packed_like(value)
        tensor = memory.allocate(like, runtime.index_of(self._device))
        staging.store(tensor, value, self.title)
        return tensor
