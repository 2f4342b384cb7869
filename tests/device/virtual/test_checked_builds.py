"""Which build of a C++ kernel the virtual GPU runs, and what the two builds share."""

import pytest

from tests.device.virtual.bench import HEADER, Bench
from warpgrade.protocol import commands as cmd


def storing(value, before="", top=""):
    return f"""{HEADER}{top}
    .entry k(.param .u64 out) {{
        .reg .u64 %rd<2>; .reg .u32 %r<2>;
        ld.param.u64 %rd1, [out];
        {before}
        st.global.u32 [%rd1], {value};
    }}
    """.encode()


def stored(plain, checked, *remarks):
    bench = Bench()
    out = bench.zeros(1)
    bench.launch(bench.execute(cmd.LoadModule(plain, checked + cmd.CPP_MARK)), 1, 1, out)
    assert [(each.kind, each.severity) for each in bench.findings()] == [*remarks]
    return bench.get(out)[0]


def test_the_checked_build_runs():
    assert stored(storing(1), storing(2)) == 2


@pytest.mark.parametrize(
    "checked",
    [
        storing(2, "frobnicate.u32 %r1;"),
        storing(2, "call missing, ();"),
        storing(2, ".local .b8 huge[1000000];"),
        storing(2).replace(b".u64 out", b".u64 out, .param .u32 more"),
        storing(2).replace(b"k(", b"other("),
        storing(2)[:-20],
        b"",
    ],
    ids=[
        "instruction",
        "function",
        "local memory",
        "parameters",
        "no such kernel",
        "not PTX",
        "none",
    ],
)
def test_the_plain_build_runs_and_says_so_if_the_checked_one_cannot(checked):
    assert stored(storing(1), checked, ("unchecked", "advice")) == 1


def test_each_build_keeps_the_constants_that_its_compiler_numbered():
    builds = (
        storing("%r1", "ld.global.u32 %r1, [$table];", f".global .u32 $table = {value};")
        for value in (1, 2)
    )
    assert stored(*builds) == 2
