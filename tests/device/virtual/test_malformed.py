"""What the virtual GPU cannot run is refused by name. tests/fuzz damages PTX at random."""

import pytest

from tests.device.virtual.bench import HEADER, Bench
from warpgrade.protocol import commands as cmd
from warpgrade.protocol.commands import DeviceError


def test_more_registers_than_the_assembler_could_make_are_refused():
    with pytest.raises(DeviceError, match="declares more than"):
        Bench().load(f"{HEADER} .entry k() {{ .reg .b32 %r<1073741824>; ret; }}")


@pytest.mark.parametrize("place", ["{}\n.entry k() {{ ret; }}", ".entry k() {{\n{}\n; ret; }}"])
def test_a_path_that_would_crash_the_assembler_is_refused(place):
    with pytest.raises(DeviceError, match="file"):
        Bench().load(HEADER + place.format(f'.file 1 "/{"c" * 50_000}"'))


def test_a_cubin_is_refused_by_name():
    with pytest.raises(DeviceError, match="cubins"):
        Bench().execute(cmd.LoadModule(b"\x7fELF\x02\x01"))


@pytest.mark.parametrize("instruction", ["frobnicate.u32 r, r;", "add.sideways.u32 r, r, r;"])
def test_an_unknown_instruction_or_modifier_is_named(instruction):
    bench = Bench()
    with pytest.raises(DeviceError):
        bench.launch(f"{HEADER} .entry k() {{ .reg .b32 r; {instruction} ret; }}", 1, 1)
    (finding,) = bench.findings()
    assert finding.kind == "unsupported"
    assert instruction.split()[0] in finding.message


@pytest.mark.parametrize(
    "statement, words",
    [
        ("a[0] = (long long)new int;", "malloc or new inside a kernel"),
        ("free((void*)a[0]);", "free or delete inside a kernel"),
        ("a[0] = tex1Dfetch<int>(a[0], 0);", "textures"),
        ("surf1Dwrite(1, a[0], 0);", "surfaces"),
        ("a[0] = elsewhere(1);", "a call to elsewhere, which is not defined in the kernel's own"),
    ],
)
def test_what_cpp_asks_for_is_refused_in_its_words(statement, words):
    bench = Bench()
    source = f"__device__ int elsewhere(int);\n__global__ void k(long long* a) {{ {statement} }}"
    with pytest.raises(DeviceError):
        bench.launch(source, 1, 1, bench.zeros(2))
    (finding,) = bench.findings()
    assert (finding.kind, finding.line) == ("unsupported", 2)
    assert words in finding.message
