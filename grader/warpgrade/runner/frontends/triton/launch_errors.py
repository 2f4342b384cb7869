"""Explains the errors that Triton raises for a launch, before it reaches the device."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from triton.runtime import JITFunction, OutOfResources

from warpgrade.findings import finding_at
from warpgrade.runner.diagnosis import attach_finding, attached_finding
from warpgrade.runner.patching import wraps
from warpgrade.runner.student import StudentCode

_LAUNCH = "kernel[(programs,)](arguments)"


def explain_launch_errors(code: StudentCode) -> None:
    def explain(error: Exception, kernel: Any, message: str) -> None:
        attach_finding(
            error, finding_at(code.running(), "invalid-launch", message, kernel.__name__)
        )

    @wraps(JITFunction, "run")
    def run(original: Any, kernel: Any, *values: Any, **options: Any) -> Any:
        try:
            return original(kernel, *values, **options)
        except Exception as error:
            if not attached_finding(error) and (why := _cause(error, kernel, values, options)):
                explain(error, kernel, why)
            raise

    @wraps(JITFunction, "__call__")
    def call(original: Any, kernel: Any, *values: Any, **options: Any) -> Any:
        try:
            return original(kernel, *values, **options)
        except RuntimeError as error:
            explain(
                error, kernel, f"A kernel is launched with its grid in square brackets: {_LAUNCH}."
            )
            raise


def _cause(
    error: Exception, kernel: Any, values: Sequence[Any], options: Mapping[str, Any]
) -> str | None:
    if isinstance(error, OutOfResources):
        remedy = (
            "Lower num_warps."
            if error.name == "threads"
            else "Use smaller blocks, or lower num_stages."
        )
        what = "threads" if error.name == "threads" else f"bytes of {error.name}"
        needs = f"Each program needs {error.required:,} {what}"
        return f"{needs}, and the limit is {error.limit:,}. {remedy}"
    if not isinstance(error, TypeError):
        return None
    parameters = kernel.signature.parameters
    if len(values) > len(parameters):
        return f"The kernel takes {len(parameters)} arguments, but the launch gives {len(values)}."
    given = {**dict(zip(parameters, values, strict=False)), **options}
    for name, parameter in parameters.items():
        if name not in given and parameter.default is inspect.Parameter.empty:
            return f"The launch gives no value for {name}."
        if foreign := _foreign_array(given.get(name)):
            return f"The value for {name} is {foreign}"
    if isinstance(options["grid"], int | float):
        return f"In Triton the grid is a tuple, even with one axis: {_LAUNCH}."
    return None


def _foreign_array(value: Any) -> str | None:
    if isinstance(value, np.ndarray):
        return "a NumPy array, but a kernel takes tensors. Pass torch.from_numpy(...).cuda()."
    if hasattr(value, "__cuda_array_interface__") and not hasattr(value, "data_ptr"):
        return (
            "Numba's or CuPy's array, but a kernel takes tensors. Pass torch.as_tensor(..., device="
            '"cuda"). For solve to get tensors, set ARRAYS = "torch".'
        )
    return None
