"""Findings at the student's line, and exceptions that carry the finding which explains them."""

from warpgrade.findings import Finding

_ATTRIBUTE = "_warpgrade_finding"
_CUDA_ERRORS = ("CudaAPIError", "CUDAError", "CUDADriverError", "CUDARuntimeError")


def explain(error: BaseException, finding: Finding) -> None:
    """The program may yet catch `error`; only if it does not is `finding` reported."""
    setattr(error, _ATTRIBUTE, finding)


def explanation(error: BaseException) -> Finding | None:
    finding = getattr(error, _ATTRIBUTE, None)
    return finding if isinstance(finding, Finding) else None


def is_cuda_error(error: BaseException) -> bool:
    """Whether Numba, CuPy or `cuda.core` raised it over a failed call."""
    return any(kind.__name__ in _CUDA_ERRORS for kind in type(error).__mro__)
