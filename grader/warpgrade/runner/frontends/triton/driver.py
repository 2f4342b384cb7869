"""Takes the place of Triton's CUDA driver: it loads PTX on the device, and describes the GPU."""

import functools
import sys
from typing import Any

import triton
from triton.backends.driver import DriverBase
from triton.backends.nvidia.driver import ty_to_cpp

from warpgrade.languages.triton import KERNEL_PREFIX
from warpgrade.runner.driver import CALLS, Forwarder, kernels
from warpgrade.runner.driver.handles import Build, Kernel
from warpgrade.runner.frontends.triton import builds
from warpgrade.runner.frontends.triton.launches import Launcher
from warpgrade.runner.frontends.triton.ptx import plain_and_checked

_PROPERTIES = {
    "max_shared_mem": "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
    "max_num_regs": "MAX_REGISTERS_PER_BLOCK",
    "multiprocessor_count": "MULTIPROCESSOR_COUNT",
    "warpSize": "WARP_SIZE",
    "sm_clock_rate": "CLOCK_RATE",
    "mem_clock_rate": "MEMORY_CLOCK_RATE",
    "mem_bus_width": "GLOBAL_MEMORY_BUS_WIDTH",
}
_WORD = 4


def activate(gpu: Forwarder) -> None:
    choice = triton.runtime.driver
    choice._default = _Driver(gpu)
    choice.set_active(choice.default)

    # These run the assembler, and few programs ask for them.
    def on_demand(field: str, unit: int) -> property:
        def read(compiled: Any) -> int:
            info = kernels.kernel_info(gpu, gpu.handles.get(compiled.function, Kernel))
            return int(getattr(info, field)) // unit

        return property(read, lambda compiled, value: None)

    triton.compiler.CompiledKernel.n_regs = on_demand("registers", 1)
    triton.compiler.CompiledKernel.n_spills = on_demand("local_bytes", _WORD)


class _Modules:
    """What Triton calls a driver's `utils`."""

    def __init__(self, gpu: Forwarder) -> None:
        self._gpu = gpu

    def get_device_properties(self, device: int) -> dict[str, int]:
        return {name: self._gpu.info.attributes[key] for name, key in _PROPERTIES.items()}

    def load_binary(self, name: str, ptx: bytes, shared: int, device: int) -> tuple[Any, ...]:
        """Return the module, the kernel, its registers and spills, and the most threads."""
        gpu, (plain, checked) = self._gpu, plain_and_checked(ptx)
        with gpu.building(Build(checked if gpu.runs_checked_builds else b"")):
            module = kernels.load_module(gpu, plain)
        kernel = kernels.kernel_handle(gpu, module, KERNEL_PREFIX + name)
        gpu.perform(CALLS["cuFuncSetAttribute"], (kernel, kernels.MAX_DYNAMIC_SHARED, shared))
        return module, kernel, None, None, gpu.info.attributes["MAX_THREADS_PER_BLOCK"]

    def unload_module(self, module: int) -> None:
        self._gpu.perform(CALLS["cuModuleUnload"], (module,))


class _Driver(DriverBase):  # type: ignore[misc]
    def __init__(self, gpu: Forwarder) -> None:
        self._gpu = gpu
        self.utils, self.launcher_cls = _Modules(gpu), functools.partial(Launcher, gpu)

    @classmethod
    def is_active(cls) -> bool:
        return True

    def map_python_to_cpp_type(self, ty: str) -> Any:
        return ty_to_cpp(ty)

    def get_current_target(self) -> Any:
        return builds.target(self.get_device_capability())

    def get_device_capability(self, device: int | None = None) -> tuple[int, int]:
        return self._gpu.info.compute_capability

    def get_current_device(self) -> Any:
        torch = sys.modules.get("torch")
        return torch.cuda.current_device() if torch else self._gpu.current_device

    def set_current_device(self, device: int) -> None:
        self.get_device_interface().set_device(device)

    def get_current_stream(self, device: int | None = None) -> Any:
        torch = sys.modules.get("torch")
        return torch.cuda.current_stream(device).cuda_stream if torch else 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", self.get_current_device())

    def get_device_interface(self) -> Any:
        import torch

        return torch.cuda

    def get_benchmarker(self) -> Any:
        return triton.testing.do_bench
