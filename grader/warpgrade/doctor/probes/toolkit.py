"""Loads the compilers: NVVM, NVRTC, nvJitLink and each language's own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Toolkit:
    nvrtc: tuple[int, int]
    nvjitlink: tuple[int, int]
    source: str
    """Where NVVM was found, in words."""
    targets: tuple[tuple[int, int], ...]
    """The compute capabilities that NVRTC can compile for."""


def load_toolkit() -> Toolkit:
    from cuda.bindings import nvjitlink, nvrtc
    from cuda.pathfinder import load_nvidia_dynamic_lib

    nvvm = load_nvidia_dynamic_lib("nvvm")
    _, major, minor = nvrtc.nvrtcVersion()
    return Toolkit(
        (major, minor),
        nvjitlink.version(),
        "NVIDIA's wheels" if nvvm.found_via == "site-packages" else str(nvvm.abs_path),
        tuple(divmod(target, 10) for target in nvrtc.nvrtcGetSupportedArchs()[1]),
    )


@dataclass(frozen=True)
class Compiled:
    ptx_bytes: int


def compile_kernel(language: str) -> Compiled:
    from warpgrade.runner.preload import compile_sample

    return Compiled(len(compile_sample(language)))
