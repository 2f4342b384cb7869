"""Confinement leaves the real compilers able to work."""

from tests.sandbox.jobs import output_of


def test_numba_nvvm_nvrtc_and_nvjitlink_run(sandbox):
    source = """
        import cupy, numba
        from cuda.core import Program, ProgramOptions
        from numba import cuda
        from warpgrade.device.assembler import assemble

        def double(x):
            x[cuda.grid(1)] *= 2

        ptx, _ = cuda.compile_ptx(double, (numba.float32[:],), cc=(8, 0))
        print(len(assemble(ptx.encode(), (8, 0)).kernels))
        text = '#include <cuda_fp16.h>\\nextern "C" __global__ void nothing() {}'
        from cuda.pathfinder import find_nvidia_header_directory
        options = ProgramOptions(arch="sm_80", include_path=find_nvidia_header_directory("cudart"))
        print(Program(text, "c++", options).compile("cubin").code[1:4].decode())
        print(numba.njit(lambda n: n + 1)(41))
    """
    assert output_of(sandbox, source).split()[-3:] == ["1", "ELF", "42"]
