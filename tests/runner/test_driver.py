import subprocess
import sys
import textwrap

import pytest

PINNED = """
import numpy as np
from numba import cuda
def solve():
    host, first, second = cuda.pinned_array(4), cuda.stream(), cuda.stream()
    host[:] = 0
    ones, event = cuda.to_device(np.ones(4)), cuda.event()
    ones.copy_to_host(host, first)  # <- here
    {wait}
    assert host.sum() == 4
"""


@pytest.mark.parametrize(
    "wait",
    [
        "first.synchronize()",
        "cuda.synchronize()",
        "event.record(first); event.synchronize()",
        "event.record(first); event.wait(second); second.synchronize()",
        "event.record(first)\n    while not event.query(): pass",
        "ones.copy_to_host()",
        "host = cuda.to_device(host, first).copy_to_host(stream=first)",
    ],
)
def test_a_download_arrives_once_the_host_has_waited(runner, wait):
    runner.grade(PINNED.format(wait=wait)).assert_clean()


@pytest.mark.parametrize(
    "wait", ["pass", "second.synchronize()", "event.record(second); event.synchronize()"]
)
def test_a_download_that_was_not_waited_for_is_a_race(runner, wait):
    runner.grade(PINNED.format(wait=wait)).assert_blames("race", "Synchronise")


def test_refilling_a_pinned_array_during_its_upload_is_a_race(runner):
    source = """
        from numba import cuda
        def solve():
            host, stream = cuda.pinned_array(4), cuda.stream()
            for chunk in range(2):
                host[:] = chunk
                cuda.to_device(host, stream)  # <- here
            stream.synchronize()
    """
    runner.grade(source).assert_blames("race", "changed this pinned array")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("driver.cuGraphCreate(0)", "CUDA graphs"),
        ("driver.cuModuleLoadData(b'\\x7fELF')", "cubin"),
        ("runtime.cudaDeviceGetP2PAttribute(runtime.cudaDeviceP2PAttr(1), 0, 0)", "P2PAttribute"),
    ],
)
def test_other_calls_are_refused_by_name(runner, call, words):
    top = "from numba import cuda\nfrom cuda.bindings import driver, runtime"
    runner.grade(f"{top}\ndef solve():\n    {call}  # <- here").assert_blames("unsupported", words)


def test_frees_by_the_collector_and_other_threads_do_not_garble_the_conversation(runner):
    source = """
        import gc
        from concurrent.futures import ThreadPoolExecutor
        import cupy as cp
        def round_trip(number):
            cycle = [cp.empty(4)]
            cycle.append(cycle)
            return int(cp.asarray([number]).get()[0])
        def solve():
            before = gc.get_threshold()
            gc.set_threshold(30, 1, 1)
            try:
                with ThreadPoolExecutor(3) as pool:
                    assert list(pool.map(round_trip, range(30))) == list(range(30))
            finally:
                gc.set_threshold(*before)
    """
    runner.grade(source).assert_clean()


def test_plain_bindings_work_in_process_with_no_numba_cuda_or_cupy():
    program = r'''
        import ctypes, sys
        import numpy as np
        from warpgrade.device.context import Context
        from warpgrade.device.virtual.backend import VirtualBackend
        from warpgrade.runner.driver import install
        install(Context(VirtualBackend()))
        from cuda.bindings import driver as cu

        def call(function, *arguments):
            status, *results = function(*arguments)
            assert status == 0, status
            return results[0] if len(results) == 1 else results

        PTX = b""".version 8.0
            .target sm_80
            .address_size 64
            .visible .entry put(.param .u32 value, .param .u64 out) {
                .reg .b32 %r<2>; .reg .b64 %rd<2>;
                ld.param.u32 %r1, [value]; ld.param.u64 %rd1, [out];
                st.global.u32 [%rd1], %r1; ret; }"""
        call(cu.cuInit, 0)
        call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, call(cu.cuDeviceGet, 0)))
        kernel = call(cu.cuModuleGetFunction, call(cu.cuModuleLoadData, PTX), b"put")
        memory, host = call(cu.cuMemAlloc, 12), np.zeros(3, np.uint32)
        call(cu.cuMemsetD32, memory, 0xDEADBEEF, 3)
        arguments = (7, int(memory) + 4), (ctypes.c_uint32, ctypes.c_uint64)
        call(cu.cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, 0, arguments, 0)
        call(cu.cuMemcpyDtoH, host.ctypes.data, memory, 12)
        assert host.tolist() == [0xDEADBEEF, 7, 0xDEADBEEF]
        base, size = call(cu.cuMemGetAddressRange, int(memory) + 5)
        assert (int(base), size) == (int(memory), 12)
        assert call(cu.cuOccupancyMaxActiveBlocksPerMultiprocessor, kernel, 256, 0) == 8
        (status,) = cu.cuLaunchKernel(kernel, 1, 1, 1, 2048, 1, 1, 0, 0, arguments, 0)
        assert call(cu.cuGetErrorName, status) == b"CUDA_ERROR_INVALID_VALUE"
        assert not {"cupy", "numba.cuda"} & set(sys.modules)
    '''
    ran = subprocess.run([sys.executable, "-c", textwrap.dedent(program)], capture_output=True)
    assert (ran.returncode, ran.stderr.decode()) == (0, "")
