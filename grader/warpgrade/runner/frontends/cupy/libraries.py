"""Replaces the parts of CuPy that use NVIDIA's compiled libraries, which need a real driver."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NoReturn

import cupy
import numpy as np

from warpgrade.runner.driver import Forwarder

_LOADED_ON_DEMAND = {
    "cupy_backends.cuda.libs.cublas": "cuBLAS",
    "cupy_backends.cuda.libs.curand": "cuRAND",
    "cupy_backends.cuda.libs.cusolver": "cuSOLVER",
    "cupy_backends.cuda.libs.cusparse": "cuSPARSE",
    "cupy_backends.cuda.libs.nccl": "NCCL",
    "cupy.cuda.cufft": "cuFFT",
    "cupy.cuda.jitify": "Jitify",
}

_FUNCTIONS = (
    *("matmul", "dot", "vdot", "inner", "tensordot", "einsum"),
    *("sort", "argsort", "lexsort", "sort_complex", "convolve", "correlate", "polyfit"),
)
_METHODS = ("dot", "sort", "argsort", "__matmul__", "__rmatmul__", "__imatmul__")
_RUN_AS_KERNELS = {"norm", "cross", "matrix_transpose", "fftshift", "ifftshift", "fftfreq"}
_NEEDS_NO_GENERATOR = {"seed"}
_IN_PLACE = {"cupy.ndarray.sort", "the @= operator", "shuffle"}
_OPERATORS = {
    "__matmul__": "the @ operator",
    "__rmatmul__": "the @ operator",
    "__imatmul__": "the @= operator",
}


def refuse_libraries(gpu: Forwarder) -> None:
    """Replace each library with a stub that refuses every call by name."""

    def refusing(library: str, routine: str) -> Callable[..., NoReturn]:
        message = (
            f"This calls {library} ({routine}), a compiled library that Warpgrade cannot run. "
            "Write a kernel for it."
        )
        return lambda *_, **__: gpu.refuse(message)

    def stub_module(name: str, library: str) -> ModuleType:
        def attribute(routine: str) -> Any:
            if routine.startswith("__"):
                raise AttributeError(routine)
            return refusing(library, routine)

        module = ModuleType(name)
        vars(module)["__getattr__"] = attribute
        return module

    for name, library in _LOADED_ON_DEMAND.items():
        package, _, module = name.rpartition(".")
        vars(sys.modules[package])[module] = sys.modules[name] = stub_module(name, library)
    for routine in ("sort", "argsort", "lexsort"):
        setattr(cupy.cuda.thrust, routine, refusing("Thrust", routine))
    for generator in ("XORWOW", "MRG32k3a", "Philox4x3210"):
        setattr(cupy.random, generator, refusing("cuRAND", generator))
    # CuPy's version passes floating-point matrices to cuBLAS.
    cupy.asfortranarray = lambda a, dtype=None: cupy.array(a, dtype, copy=None, order="F", ndmin=1)


@dataclass(frozen=True)
class _Routine:
    owner: Any
    attribute: str
    title: str
    on_host: Callable[..., Any]


def replace_routines(gpu: Forwarder, on_host: Callable[[str], None] | None) -> None:
    """Run routines such as `matmul` in NumPy. In graded code, with no `on_host`, refuse them."""

    def replacement(routine: _Routine) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            if on_host is None and not gpu.importing:
                if routine.attribute in _NEEDS_NO_GENERATOR:
                    return None
                gpu.refuse(
                    f"Grading cannot run {routine.title}, which is a library routine. "
                    "Write a kernel for it. You can check against it under `warpgrade run`."
                )
            notify = on_host or (lambda _: None)
            return _run_with_numpy(routine.on_host, routine.title, notify, arguments, options)

        return call

    for routine in _routines():
        setattr(routine.owner, routine.attribute, replacement(routine))


def _routines() -> Iterator[_Routine]:
    for name in _FUNCTIONS:
        yield _Routine(cupy, name, f"cupy.{name}", getattr(np, name))
    for name in _METHODS:
        title = _OPERATORS.get(name, f"cupy.ndarray.{name}")
        yield _Routine(cupy.ndarray, name, title, getattr(np.ndarray, name))
    # A generator of its own, so that seeding CuPy leaves NumPy's sequence alone.
    state = np.random.RandomState()
    for package, numpy_owner in (("linalg", np.linalg), ("fft", np.fft), ("random", state)):
        owner = getattr(cupy, package)
        for name in dir(numpy_owner):
            function = getattr(numpy_owner, name)
            public = name[0].islower() and name not in _RUN_AS_KERNELS
            if public and callable(function) and hasattr(owner, name):
                if numpy_owner is state:
                    function = _with_dtype(function)
                yield _Routine(owner, name, f"cupy.{package}.{name}", function)
    for name in ("ranf", "sample"):
        yield _Routine(cupy.random, name, f"cupy.random.{name}", _with_dtype(state.random_sample))
    for name in ("default_rng", "RandomState"):
        yield _Routine(cupy.random, name, f"cupy.random.{name}", getattr(np.random, name))


def _with_dtype(draw: Callable[..., Any]) -> Callable[..., Any]:
    """Add a `dtype` argument, which all of CuPy's distributions take and few of NumPy's do."""

    def typed(*arguments: Any, dtype: Any = None, **options: Any) -> Any:
        if arguments and isinstance(arguments[-1], type | np.dtype | str):
            arguments, dtype = arguments[:-1], arguments[-1]
        values = draw(*arguments, **options)
        return values if dtype is None else np.asarray(values).astype(dtype)

    return typed


class _Generator:
    """A NumPy generator whose draws are CuPy arrays."""

    def __init__(self, generator: Any, on_host: Callable[[str], None]) -> None:
        self._generator = generator
        self._on_host = on_host

    def __getattr__(self, name: str) -> Callable[..., Any]:
        draw = getattr(self._generator, name)
        if isinstance(self._generator, np.random.RandomState):
            draw = _with_dtype(draw)
        title = f"cupy.random.{name}"
        return lambda *values, **options: _run_with_numpy(
            draw, title, self._on_host, values, options
        )


def _run_with_numpy(
    function: Callable[..., Any],
    title: str,
    on_host: Callable[[str], None],
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    on_host(title)
    out = options.pop("out", None)
    if out is not None and "random" in title:
        options.setdefault("size", out.shape)
    copies = _to_host(arguments)
    result = function(*copies, **{key: _to_host(value) for key, value in options.items()})
    if not _IN_PLACE.isdisjoint((title, title.rpartition(".")[2])):
        arguments[0][...] = cupy.asarray(copies[0])
        return None if result is None else arguments[0]
    if out is not None:
        out[...] = cupy.asarray(result)
        return out
    if isinstance(result, np.random.Generator | np.random.RandomState):
        return _Generator(result, on_host)
    return _to_device(result)


def _to_host(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_to_host, value))
    return value.get() if isinstance(value, cupy.ndarray) else value


def _to_device(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_to_device, value))
    is_numeric = isinstance(value, np.ndarray | np.generic | int | float)
    return cupy.asarray(value) if is_numeric else value
