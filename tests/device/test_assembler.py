import pytest

from tests.device.cuda.programs import ptx_of
from warpgrade.device.assembler import assemble
from warpgrade.protocol.commands import DeviceError

SOURCE = """
__constant__ int table[16];
extern "C" __global__ void empty() {}
extern "C" __global__ void __launch_bounds__(128) roomy(int* out) {
    __shared__ int tile[256];
    int own[100];
    for (int i = 0; i < 100; i++) own[i] = out[i];
    tile[threadIdx.x] = own[out[0]] + table[out[1]];
    __syncthreads();
    out[threadIdx.x] = tile[out[2]];
}
extern "C" __global__ void hungry(volatile float* out) {
    float live[100];
    #pragma unroll
    for (int i = 0; i < 100; i++) live[i] = out[i];
    #pragma unroll
    for (int i = 0; i < 100; i++) out[i] = live[99 - i];
}
"""


@pytest.mark.parametrize("target", [(7, 5), (8, 0), (8, 9), (9, 0), (10, 0), (12, 0)])
def test_kernels_are_described_for_each_generation(target):
    assembly = assemble(ptx_of(SOURCE), target)
    assert assembly.cubin.startswith(b"\x7fELF")
    empty, roomy, hungry = (assembly.kernels[name] for name in ("empty", "roomy", "hungry"))
    assert (empty.shared_bytes, empty.local_bytes, empty.max_threads) == (0, 0, 1024)
    assert (roomy.shared_bytes, roomy.local_bytes, roomy.max_threads) == (1024, 400, 128)
    assert 100 < hungry.registers <= 128
    assert hungry.max_threads == 512


def test_bad_ptx_is_refused_in_the_assemblers_words():
    with pytest.raises(DeviceError, match=r"line \d+.*nonsense") as caught:
        assemble(ptx_of(SOURCE).replace(b"ret;", b"nonsense;"), (8, 0))
    assert caught.value.code == "CUDA_ERROR_INVALID_PTX"


def test_a_card_newer_than_the_assembler_is_named():
    with pytest.raises(DeviceError, match=r"compute capability 99\.0"):
        assemble(ptx_of(SOURCE), (99, 0))


def test_a_target_with_a_cards_own_instructions_is_assembled():
    ptx = b".version 8.0\n.target sm_90a\n.address_size 64\n.visible .entry empty() { ret; }\n"
    assert list(assemble(ptx, (9, 0)).kernels) == ["empty"]
