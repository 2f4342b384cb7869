"""`mma.sync`, against the PTX ISA's layouts and NumPy's products."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

from tests.device.virtual import fragments
from tests.device.virtual.bench import Bench, compiled, marked_lines
from tests.device.virtual.garbage import garbage_words, with_hole
from warpgrade.device.assembler import assemble
from warpgrade.device.virtual.instructions.registry import cost_of
from warpgrade.protocol.commands import DeviceError, Upload
from warpgrade.protocol.control import FindOrigin, Replay

DTYPES = {"f16": "f2", "bf16": "u2", "tf32": "f4", "f32": "f4", "f64": "f8"}
DTYPES |= {"s8": "i1", "u8": "u1", "s32": "i4"}


@dataclass(frozen=True)
class Form:
    shape: str
    a: str
    b: str
    sums: str
    modifier: str = ""

    def __str__(self):
        types = f"{self.sums}.{self.a}.{self.b}.{self.sums}"
        return f"mma.sync.aligned.{self.shape}.row.col{self.modifier}.{types}"

    @property
    def sizes(self):
        m, n, k = map(int, re.findall(r"\d+", self.shape))
        return (m, k), (k, n), (m, n)

    @property
    def layouts(self):
        bits = 8 * np.dtype(DTYPES[self.a]).itemsize
        return *fragments.FACTORS[self.shape, bits], fragments.accumulator

    def source(self, guard="true", into_a=False):
        """A kernel that loads each lane's registers from a, b and c, and stores D over C."""
        word, letter = ("double", "d") if self.a == "f64" else ("unsigned", "r")
        counts = [
            rows * columns * np.dtype(DTYPES[kind]).itemsize // (256 if letter == "d" else 128)
            for (rows, columns), kind in zip(self.sizes, (self.a, self.b, self.sums), strict=True)
        ]
        numbers = iter(range(sum(counts)))
        a, b, c = ("{" + ", ".join(f"%{next(numbers)}" for _ in range(n)) + "}" for n in counts)
        names = [(name, n, i) for name, n in zip("abc", counts, strict=True) for i in range(n)]
        loads = " ".join(f"{word} {name}{i} = {name}[t * {n} + {i}];" for name, n, i in names)
        operands = ", ".join(f'"+{letter}"({name}{i})' for name, _, i in names)
        result = "a" if into_a else "c"
        stores = " ".join(f"c[t * {counts[2]} + {i}] = {result}{i};" for i in range(counts[2]))
        return f"""__global__ void k({word}* a, {word}* b, {word}* c) {{
            int t = threadIdx.x; {loads}
            if ({guard}) asm volatile("{self} {a if into_a else c}, {a}, {b}, {c};" : {operands});  // here
            {stores}
        }}"""  # noqa: E501

    def registers(self, matrices):
        kinds = self.a, self.b, self.sums
        for matrix, layout, kind in zip(matrices, self.layouts, kinds, strict=True):
            lanes = fragments.dealt(matrix, layout)
            if kind == "bf16":
                lanes = lanes.astype("f4").view("u4") >> 16
            yield lanes.astype(DTYPES[kind])

    def run(self, bench, *matrices, **options):
        """Each lane's elements of D."""
        arrays = [bench.put(each) for each in self.registers(matrices)]
        bench.launch(self.source(**options), 1, 32, *arrays)
        return bench.get(arrays[2])


HALF = Form("m16n8k16", "f16", "f16", "f32")
FORMS = [
    *(
        Form(shape, kind, kind, sums)
        for shape in ("m16n8k8", "m16n8k16")
        for kind, sums in (("f16", "f16"), ("f16", "f32"), ("bf16", "f32"))
    ),
    Form("m16n8k4", "tf32", "tf32", "f32"),
    Form("m16n8k8", "tf32", "tf32", "f32"),
    Form("m8n8k16", "s8", "s8", "s32"),
    Form("m16n8k16", "u8", "s8", "s32"),
    Form("m16n8k32", "s8", "u8", "s32", ".satfinite"),
    Form("m16n8k32", "u8", "u8", "s32"),
    Form("m8n8k4", "f64", "f64", "f64"),
]


def drawn(form, seed):
    """Matrices whose products are exact in every type, so that a card must agree to the bit."""
    rng = np.random.default_rng(seed)
    ranges = {"s8": (-128, 128), "u8": (0, 256), "s32": (-(10**6), 10**6)}
    return [
        rng.integers(*ranges[kind], size) if kind in ranges else rng.integers(-8, 9, size) / 4
        for kind, size in zip((form.a, form.b, form.sums), form.sizes, strict=True)
    ]


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_layouts(bench, form):
    assert assemble(compiled(form.source()), (8, 0)).kernels
    for seed in range(4):
        a, b, c = drawn(form, seed)
        expected = fragments.dealt(a @ b + c, fragments.accumulator)
        assert np.array_equal(form.run(bench, a, b, c), expected)


def test_the_result_may_replace_a_factor(bench):
    a, b, c = drawn(HALF, 0)
    expected = fragments.dealt(a @ b + c, fragments.accumulator)
    assert np.array_equal(HALF.run(bench, a, b, c, into_a=True), expected)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("modifier", ["", ".satfinite"])
def test_integer_sums_wrap_or_saturate(bench, modifier, sign):
    form = Form("m8n8k16", "s8", "s8", "s32", modifier)
    a, b, c = np.full((8, 16), sign), np.full((16, 8), 2), np.full((8, 8), sign * (2**31 - 2))
    exact = a @ b + c
    expected = exact.clip(-(2**31), 2**31 - 1) if modifier else exact.astype(np.int32)
    assert np.array_equal(form.run(bench, a, b, c).ravel(), expected.ravel())


def test_tf32_ignores_the_low_bits(bench):
    form, a = Form("m16n8k4", "tf32", "tf32", "f32"), np.full((16, 4), 1 + 2**-10 + 2**-11)
    assert set(form.run(bench, a, np.ones((4, 8)), np.zeros((16, 8))).flat) == {4 + 2**-8}


@pytest.mark.parametrize("mode, ulps", [(".rn", 0), (".rz", 0), (".rp", 1)])
def test_doubles_round_as_told(bench, mode, ulps):
    a, b = np.eye(8, 4)[[0] * 8], np.full((4, 8), 2.0**-60)
    found = Form("m8n8k4", "f64", "f64", "f64", mode).run(bench, a, b, np.ones((8, 8)))
    assert set(found.flat) == {1 + ulps * 2.0**-52}


def test_a_nan_spoils_only_its_row(bench):
    a, b, c = drawn(HALF, 0)
    a[9, 3] = np.nan
    expected = fragments.dealt(a @ b + c, fragments.accumulator)
    assert np.array_equal(HALF.run(bench, a, b, c), expected, equal_nan=True)


@pytest.mark.parametrize("form", [HALF, FORMS[0], FORMS[-3]], ids=str)
@pytest.mark.parametrize("role", range(3), ids="abc".__getitem__)
def test_an_unwritten_register_spoils_only_the_elements_that_it_goes_into(form, role):
    rng, bench = np.random.default_rng(role), Bench()
    arrays = [bench.put(each) for each in form.registers(drawn(form, 0))]
    whole = bench.get(arrays[role])
    missing = rng.integers(whole.nbytes // 4)
    arrays[role] = with_hole(bench, whole, 4 * missing, 4)
    bench.launch(form.source(), 1, 32, *arrays)

    numbered = np.arange(whole.size).reshape(form.sizes[role])
    each = 4 // whole.itemsize
    lost = fragments.dealt(numbered, form.layouts[role]).ravel()[missing * each :][:each]
    holes = [np.zeros(size, bool) for size in form.sizes]
    holes[role] = np.isin(numbered, lost)
    reached = holes[0].any(axis=1)[:, None] | holes[1].any(axis=0) | holes[2]
    words = fragments.dealt(reached, fragments.accumulator).reshape(
        -1, 4 // arrays[2].dtype.itemsize
    )
    assert garbage_words(bench, arrays[2]) == np.flatnonzero(words.any(axis=1)).tolist()
    bench.get(arrays[2])
    assert [finding.kind for finding in bench.findings()] == ["uninitialized"]


@pytest.mark.parametrize(
    "threads, guard, words",
    [
        (32, "t < 16", "only 16 of its warp's 32 lanes.* Let a whole warp take the same branch"),
        (24, "true", "only 24 of its warp's 32 lanes.* a multiple of 32"),
    ],
)
def test_the_whole_warp_must_run_it(threads, guard, words):
    def findings(threads, guard):
        bench, source = Bench(), HALF.source(guard)
        bench.launch(source, 1, threads, *(bench.zeros(256) for _ in range(3)))
        return bench.findings()

    (finding,) = findings(threads, guard)
    assert (finding.kind, {finding.line}) == ("barrier-divergence", marked_lines(HALF.source()))
    assert re.search(words, finding.message)
    assert findings(64, "t < 32") == []


@pytest.mark.parametrize(
    "opcode, reason",
    [
        ("m8n8k4.row.col.f32.f16.f16.f32", "this shape with .f16"),
        ("m16n8k32.row.col.s32.s4.s4.s32", "these types"),
        ("m16n8k32.row.col.f32.e4m3.e4m3.f32", "these types"),
        ("m16n8k16.col.row.f32.f16.f16.f32", "any layout but"),
        ("m16n8k16.row.col.f32.f16.f16.f32", "with these operands"),
    ],
)
def test_other_forms_are_refused_by_name(opcode, reason):
    bench = Bench()
    source = f"""__global__ void k() {{
        asm volatile("{{ .reg .b32 r; mma.sync.aligned.{opcode} {{r}}, {{r}}, {{r}}, {{r}}; }}");
    }}"""
    with pytest.raises(DeviceError, match=rf"mma.sync.aligned.{opcode} \({reason}"):
        bench.launch(source, 1, 32)


@pytest.mark.parametrize("element", [2.0, np.nan])
def test_a_value_is_traced_to_its_product(element):
    bench, source = Bench(), HALF.source()
    matrices = np.full((16, 16), element), np.ones((16, 8)), np.zeros((16, 8))
    a, b, c = (bench.put(each) for each in HALF.registers(matrices))
    module = bench.load(source)

    def replay():
        bench.execute(Upload(c.address, bytes(4 * 128)))
        bench.launch(module, 1, 32, a, b, c)

    replay()
    request = FindOrigin(Replay(()), c.address + 4 * 21, bench.get(c)[5, 1].tobytes(), "float32")
    found = bench.backend.find_origin(request, replay)
    (write,) = found.writes
    assert (write.thread, {write.computed_at.line}) == ("thread 5 of block 0", marked_lines(source))
    assert write.reads.has_other_lanes
    assert found.non_finite is None


@pytest.mark.parametrize("form", FORMS, ids=str)
def test_costs_give_an_a100s_published_rates(form):
    cost, ((m, k), (_, n), _) = cost_of(str(form)), form.sizes
    assert (cost.kind, 32 * cost.flops, cost.demand["issue"]) == ("tensor", 2 * m * n * k, 1)
    published = {"f16": 312, "bf16": 312, "tf32": 156, "s8": 624, "u8": 624, "f64": 19.5}[form.a]
    assert 312 * m * n * k / 16**3 / cost.demand["tensor"] == published
